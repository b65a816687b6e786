package weights

// An npz file is a zip archive of npy files. Each has a magic string, a version, the length of a
// header, the header as a Python dictionary, and the data.

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

var npyHeader = regexp.MustCompile(`^\{'descr': *'([<|>])(\w+)', *'fortran_order': *(True|False), *'shape': *\(((?:\d{1,10},? *){0,8})\)`)

func parseNPZ(content []byte) (safetensors.File, error) {
	file := safetensors.File{Tensors: map[string]safetensors.Tensor{}, Metadata: map[string]string{}}
	archive, err := openZip(content)
	if err != nil {
		return file, err
	}
	for _, member := range archive.File {
		npy, err := readMember(member)
		if err != nil {
			return file, err
		}
		name := strings.TrimSuffix(member.Name, ".npy")
		if err := addNPY(file, name, npy); err != nil {
			return file, fmt.Errorf("the tensor %s: %w", name, err)
		}
	}
	return file, nil
}

func addNPY(file safetensors.File, name string, npy []byte) error {
	in := cursor{rest: npy}
	if string(in.take(6)) != "\x93NUMPY" {
		return errors.New("it is no NumPy array")
	}
	lengthSize := 4
	if major := in.uint(2) & 0xff; major == 1 {
		lengthSize = 2
	}
	header := npyHeader.FindStringSubmatch(string(in.take(in.uint(lengthSize))))
	if header == nil {
		return errors.New("its header is damaged")
	}
	order, kind, columnMajor := header[1], header[2], header[3] == "True"
	if kind == "i1" || kind == "u1" {
		file.Metadata[name] = string(bytes.TrimRight(in.rest, "\x00"))
		return nil
	}
	dtype, ok := map[string]safetensors.Type{"<f4": safetensors.F32, "<f2": safetensors.F16}[order+kind]
	if !ok {
		return fmt.Errorf("its type is %s%s, not <f4 or <f2", order, kind)
	}
	var shape []int
	for field := range strings.FieldsSeq(strings.ReplaceAll(header[4], ",", " ")) {
		n, _ := strconv.Atoi(field) // view refuses one that is out of range
		shape = append(shape, n)
	}
	strides, size := make([]int, len(shape)), 1
	for axis := range shape {
		if !columnMajor {
			axis = len(shape) - 1 - axis
		}
		strides[axis], size = size, size*shape[axis]
	}
	data := dtype.Floats(in.rest)
	if size != len(data) {
		return errLayout
	}
	tensor, err := view(data, shape, strides, &size)
	file.Tensors[name] = tensor
	return err
}
