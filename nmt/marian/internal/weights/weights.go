// Package weights reads the files in which PyTorch and NumPy keep tensors. It runs nothing that they
// hold, and its memory is bounded by a multiple of their size.
package weights

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/edsrzf/mmap-go"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

// maxInflation bounds an archive's content by its size. Trained weights hardly compress.
const maxInflation = 64

// Read loads a file by its extension: .safetensors, .npz, or else what torch.save writes. Tensors may
// share their data. NumPy's arrays of bytes, in which Marian keeps text, become the metadata.
func Read(path string) (safetensors.File, error) {
	parse := parseTorch
	switch filepath.Ext(path) {
	case ".safetensors":
		return safetensors.Read(path)
	case ".npz":
		parse = parseNPZ
	}
	in, err := os.Open(path)
	if err != nil {
		return safetensors.File{}, err
	}
	defer in.Close()
	content, err := mmap.Map(in, mmap.RDONLY, 0)
	if err != nil {
		return safetensors.File{}, fmt.Errorf("%s is empty or cannot be read: %w", path, err)
	}
	defer content.Unmap() //nolint:errcheck // it was only read
	file, err := parse(content)
	if err != nil {
		return safetensors.File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func openZip(content []byte) (*zip.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	left := maxInflation * uint64(len(content))
	for _, member := range archive.File {
		if member.UncompressedSize64 > left {
			return nil, fmt.Errorf("the archive unpacks to over %d times its size", maxInflation)
		}
		left -= member.UncompressedSize64
	}
	return archive, nil
}

func readMember(member *zip.File) ([]byte, error) {
	in, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	content := bytes.NewBuffer(make([]byte, 0, member.UncompressedSize64+bytes.MinRead))
	if _, err := io.Copy(content, in); err != nil {
		return nil, fmt.Errorf("%s: %w", member.Name, err)
	}
	return content.Bytes(), nil
}

var errLayout = errors.New("its shape does not fit its data")

// view returns the tensor whose element (i, j, …) is data[i*strides[0] + j*strides[1] + …]. It copies
// only if that order is not row-major, and then takes the elements out of budget.
func view(data []float32, shape, strides []int, budget *int) (safetensors.Tensor, error) {
	if len(strides) != len(shape) {
		return safetensors.Tensor{}, errLayout
	}
	size, last, rowMajor := 1, 0, true
	for axis := len(shape) - 1; axis >= 0; axis-- {
		n, stride := shape[axis], strides[axis]
		if n < 1 || n > len(data)/size || stride < 0 || n > 1 && stride > (len(data)-1-last)/(n-1) {
			return safetensors.Tensor{}, errLayout
		}
		rowMajor = rowMajor && (n == 1 || stride == size)
		size, last = size*n, last+(n-1)*stride
	}
	if size > len(data) {
		return safetensors.Tensor{}, errLayout
	} else if rowMajor {
		return safetensors.Tensor{Shape: shape, Data: data[:size:size]}, nil
	} else if *budget -= size; *budget < 0 {
		return safetensors.Tensor{}, errors.New("the tensors are far larger than the file")
	}
	values := make([]float32, size)
	for i := range values {
		from := 0
		for axis, rest := len(shape)-1, i; axis >= 0; axis, rest = axis-1, rest/shape[axis] {
			from += rest % shape[axis] * strides[axis]
		}
		values[i] = data[from]
	}
	return safetensors.Tensor{Shape: shape, Data: values}, nil
}
