package safetensors

import (
	"os"
	"path/filepath"
	"reflect"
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

func FuzzParse(f *testing.F) {
	_, content := sample(f)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		file, _ := parse(content)
		values := 0
		for _, tensor := range file.Tensors {
			values += len(tensor.Data)
		}
		if 4*values > len(content) {
			t.Fatalf("%d values from %d bytes", values, len(content))
		}
	})
}
