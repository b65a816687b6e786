package weights

import (
	"archive/zip"
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

// oneToSix is 1 to 6 in bfloat16.
const oneToSix = "\x80\x3f\x00\x40\x40\x40\x80\x40\xa0\x40\xc0\x40"

func text(s string) string { return "U" + string(rune(len(s))) + s }

// statePickle holds {"w": a view of the storage "0"}. The offset, shape and strides are operations.
func statePickle(layout string) string {
	return "\x80\x02ccollections\nOrderedDict\n)Rq\x00(" + text("w") + "ctorch._utils\n_rebuild_tensor_v2\n((" +
		text("storage") + "ctorch\nBFloat16Storage\n" + text("0") + text("cpu") + "K\x06tQ" + layout + "\x89}tRu}b."
}

const (
	rowMajor    = "K\x00K\x02K\x03\x86K\x03K\x01\x86"
	columnMajor = "K\x00K\x02K\x03\x86K\x01K\x02\x86"
)

func legacy(pickle string) []byte {
	return []byte("\x80\x02" + legacyMagic + ".M\xe9\x03.}." + pickle + "]" + text("0") + "a.\x06\x00\x00\x00\x00\x00\x00\x00" + oneToSix)
}

// zipped takes names and contents in turn.
func zipped(members ...string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(members); i += 2 {
		w, _ := archive.Create(members[i])
		_, _ = w.Write([]byte(members[i+1]))
	}
	archive.Close()
	return file.Bytes()
}

func modern(pickle string) []byte { return zipped("m/data.pkl", pickle, "m/data/0", oneToSix) }

func npy(descr, order, shape, data string) string {
	header := "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': (" + shape + "), }\n"
	return "\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header + data
}

func TestTorchViews(t *testing.T) {
	for layout, want := range map[string]safetensors.Tensor{
		rowMajor:                  {Shape: []int{2, 3}, Data: []float32{1, 2, 3, 4, 5, 6}},
		columnMajor:               {Shape: []int{2, 3}, Data: []float32{1, 3, 5, 2, 4, 6}},
		"K\x01K\x02\x85K\x03\x85": {Shape: []int{2}, Data: []float32{2, 5}},
	} {
		for _, content := range [][]byte{legacy(statePickle(layout)), modern(statePickle(layout))} {
			if file, err := parseTorch(content); err != nil || !reflect.DeepEqual(file.Tensors["w"], want) {
				t.Errorf("%v, %v; want %v", file, err, want)
			}
			for n := range content {
				if _, err := parseTorch(content[:n]); err == nil {
					t.Fatalf("accepted the first %d bytes", n)
				}
			}
		}
	}
}

func TestTorchRefusals(t *testing.T) {
	for want, content := range map[string][]byte{
		`asks to call "builtins.print"`: modern("cbuiltins\nprint\n" + text("hello") + "\x85R."),
		"operation 0x81":                modern("cmodels\nNet\n)\x81."),
		`"torch.DoubleStorage"`:         modern(strings.Replace(statePickle(rowMajor), "BFloat16", "Double", 1)),
		"w: its shape does not fit":     modern(statePickle("K\x01K\x02K\x03\x86K\x03K\x01\x86")),
		"shape does not fit":            modern(statePickle("K\x00J\xff\xff\xff\x7f\x85K\x00\x85")),
		"w: its data is missing":        zipped("m/data.pkl", statePickle(rowMajor)),
		`the entry "epoch" is no`:       modern("}" + text("epoch") + "K\x01s."),
		"not little-endian":             zipped("m/byteorder", "big"),
		"over 64 times its size":        zipped("m/data/0", strings.Repeat("0", 1<<20)),
		"over 1048576 operations":       legacy(strings.Repeat("N", maxOperations)),
		"Git LFS":                       []byte("version 1\noid sha256:0\nsize 297928209\n"),
	} {
		if _, err := parseTorch(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestNPZ(t *testing.T) {
	const halves = "\x00\x3c\x00\x40\x00\x42\x00\x44" // 1 to 4
	file, err := parseNPZ(zipped("c.npy", npy("<f2", "False", "2, 2", halves), "f.npy", npy("<f2", "True", "2, 2", halves),
		"note.npy", npy("|i1", "False", "3,", "hi\x00")))
	want := safetensors.File{Metadata: map[string]string{"note": "hi"}, Tensors: map[string]safetensors.Tensor{
		"c": {Shape: []int{2, 2}, Data: []float32{1, 2, 3, 4}}, "f": {Shape: []int{2, 2}, Data: []float32{1, 3, 2, 4}},
	}}
	if err != nil || !reflect.DeepEqual(file, want) {
		t.Error(file, err)
	}
	for want, array := range map[string]string{
		"x: its type is |O": npy("|O", "False", "1,", "N."), "x: its shape": npy("<f2", "False", "5,", halves), "x: it is no NumPy": "",
	} {
		if _, err := parseNPZ(zipped("x.npy", array)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func checkShapes(t *testing.T, file safetensors.File) {
	for name, tensor := range file.Tensors {
		size := 1
		for _, n := range tensor.Shape {
			size *= n
		}
		if size != len(tensor.Data) {
			t.Fatalf("%s has the shape %v and %d values", name, tensor.Shape, len(tensor.Data))
		}
	}
}

func FuzzTorch(f *testing.F) {
	f.Add(legacy(statePickle(columnMajor)))
	f.Add(modern(statePickle(rowMajor)))
	f.Fuzz(func(t *testing.T, content []byte) {
		if file, err := parseTorch(content); err == nil {
			checkShapes(t, file)
		}
	})
}

func FuzzNPY(f *testing.F) {
	f.Add([]byte(npy("<f2", "True", "2, 3", oneToSix)))
	f.Fuzz(func(t *testing.T, content []byte) {
		file := safetensors.File{Tensors: map[string]safetensors.Tensor{}, Metadata: map[string]string{}}
		if addNPY(file, "x", content) == nil {
			checkShapes(t, file)
		}
	})
}
