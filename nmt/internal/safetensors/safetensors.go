// Package safetensors reads and writes Hugging Face's safetensors format: the length of a JSON
// header, the header, and then the tensors' little-endian data. Tensors are read as float32, and
// written so.
package safetensors

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/tandem-mt/tandem/core/tempfile"
)

const (
	metadataKey = "__metadata__"
	maxHeader   = 100_000_000 // the format's own limit
)

// Tensor is a row-major array.
type Tensor struct {
	Shape []int
	Data  []float32
}

// File is what a safetensors file holds.
type File struct {
	Tensors  map[string]Tensor
	Metadata map[string]string
	// Integers names the tensors of whole numbers, which are no weights and are not read.
	Integers []string
}

type entry struct {
	Dtype   Type   `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Write replaces the file at path, which a crash leaves either old or new.
func Write(path string, file File) error {
	names, entries, offset := slices.Sorted(maps.Keys(file.Tensors)), map[string]any{}, 0
	for _, name := range names {
		t := file.Tensors[name]
		entries[name] = entry{F32, t.Shape, [2]int{offset, offset + 4*len(t.Data)}}
		offset += 4 * len(t.Data)
	}
	if file.Metadata != nil {
		entries[metadataKey] = file.Metadata
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	for len(header)%8 != 0 {
		header = append(header, ' ')
	}

	return tempfile.Replace(path, func(out io.Writer) error {
		w := bufio.NewWriterSize(out, 1<<20)
		err := errors.Join(binary.Write(w, binary.LittleEndian, uint64(len(header))), binary.Write(w, binary.LittleEndian, header))
		for _, name := range names {
			for chunk := range slices.Chunk(file.Tensors[name].Data, 1<<16) {
				if err == nil {
					err = binary.Write(w, binary.LittleEndian, chunk)
				}
			}
		}
		return cmp.Or(err, w.Flush())
	})
}

// Read loads a whole file.
func Read(path string) (File, error) {
	in, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer in.Close()
	content, err := mmap.Map(in, mmap.RDONLY, 0)
	if err != nil {
		return File{}, fmt.Errorf("%s is empty or cannot be read: %w", path, err)
	}
	defer content.Unmap() //nolint:errcheck // it was only read
	file, err := parse(content)
	if err != nil {
		return File{}, fmt.Errorf("%s is damaged or no safetensors file: %w", path, err)
	}
	return file, nil
}

func parse(content []byte) (File, error) {
	if len(content) < 8 || binary.LittleEndian.Uint64(content) > uint64(min(len(content)-8, maxHeader)) {
		return File{}, errors.New("the header is cut short")
	}
	end := 8 + binary.LittleEndian.Uint64(content)
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(content[8:end], &entries); err != nil {
		return File{}, err
	}
	file, data := File{Tensors: map[string]Tensor{}}, content[end:]
	unclaimed := len(data)
	for name, raw := range entries {
		if name == metadataKey {
			if err := json.Unmarshal(raw, &file.Metadata); err != nil {
				return File{}, err
			}
			continue
		}
		var e entry
		if err := json.Unmarshal(raw, &e); err != nil {
			return File{}, err
		}
		if e.Dtype.Size() == 0 {
			return File{}, fmt.Errorf("tensor %s has the type %q, not F32, F16 or BF16", name, e.Dtype)
		}
		from, to, bytes := e.Offsets[0], e.Offsets[1], float64(e.Dtype.Size()) // a float cannot overflow
		for _, n := range e.Shape {
			bytes *= float64(max(n, 0))
		}
		if from < 0 || to < from || to > len(data) || bytes != float64(to-from) || to-from > unclaimed {
			return File{}, fmt.Errorf("tensor %s does not fit the data", name)
		}
		unclaimed -= to - from
		if e.Dtype.IsFloat() {
			file.Tensors[name] = Tensor{e.Shape, e.Dtype.Floats(data[from:to])}
		} else {
			file.Integers = append(file.Integers, name)
		}
	}
	return file, nil
}
