package safetensors

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func sample(t testing.TB) (File, []byte) {
	file := File{
		Tensors:  map[string]Tensor{"b": {[]int{2, 3}, []float32{1, 2, 3, 4, 5, -6.5}}, "a": {[]int{1}, []float32{1e-30}}},
		Metadata: map[string]string{"note": "ü"},
	}
	path := filepath.Join(t.TempDir(), "x.safetensors")
	if err := Write(path, file); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file, content
}

func TestAFileReadsBackWholeOrNotAtAll(t *testing.T) {
	want, content := sample(t)
	if got, err := parse(content); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatal(got, err)
	}
	for n := range content {
		if _, err := parse(content[:n]); err == nil {
			t.Fatalf("accepted the first %d bytes", n)
		}
	}
}

func TestOtherTypes(t *testing.T) {
	read := func(dtype string) (File, error) {
		header := `{"x":{"dtype":"` + dtype + `","shape":[2],"data_offsets":[0,4]}}`
		return parse(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"\x00\x3c\x80\xc0"...))
	}
	for dtype, want := range map[string][]float32{"F16": {1, -2.25}, "BF16": {1.0 / 128, -4}} {
		if file, err := read(dtype); err != nil || !reflect.DeepEqual(file.Tensors["x"].Data, want) {
			t.Errorf("%s: %v, %v", dtype, file, err)
		}
	}
	if file, err := read("I16"); err != nil || len(file.Tensors) != 0 || !reflect.DeepEqual(file.Integers, []string{"x"}) {
		t.Error(file, err)
	}
	if _, err := read("F8_E4M3"); err == nil || !strings.Contains(err.Error(), `tensor x has the type "F8_E4M3"`) {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	_, content := sample(f)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		file, _ := parse(content)
		values := 0
		for _, tensor := range file.Tensors {
			values += len(tensor.Data)
		}
		if 2*values > len(content) {
			t.Fatalf("%d values from %d bytes", values, len(content))
		}
	})
}
