package weights

// torch.save pickles a dictionary of tensors, each a view of a storage that lies outside the pickle.
// Since PyTorch 1.6 the file is a zip archive of NAME/data.pkl and NAME/data/KEY. Before, it was five
// pickles (a magic number, a version, the system's description, the dictionary and the storages'
// keys), and then each storage after its number of elements.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

const (
	legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
	maxAxes     = 8
	maxName     = 1024
)

type storage struct {
	dtype safetensors.Type
	data  []float32
}

func (s *storage) fill(content []byte) {
	if s.dtype.IsFloat() {
		s.data = s.dtype.Floats(content)
	}
}

type torchTensor struct {
	storage        *storage
	offset         int
	shape, strides []int
}

type torchReader struct {
	unpickler
	storages map[string]*storage
}

func parseTorch(content []byte) (safetensors.File, error) {
	r := &torchReader{storages: map[string]*storage{}}
	r.unpickler = unpickler{cursor: &cursor{rest: content}, call: r.rebuild, persistent: r.storage}
	read := r.readLegacy
	if bytes.HasPrefix(content, []byte("PK")) {
		read = r.readZip
	} else if !bytes.Contains(content[:min(len(content), 32)], []byte(legacyMagic)) {
		return safetensors.File{}, errors.New("it is no PyTorch checkpoint (a clone made without Git LFS has only a pointer to one)")
	}
	root, err := read()
	if err != nil {
		return safetensors.File{}, err
	}
	state, ok := root.(*dict)
	if !ok || len(state.items)%2 != 0 {
		return safetensors.File{}, errors.New("it holds no dictionary of tensors")
	}
	file, budget := safetensors.File{Tensors: map[string]safetensors.Tensor{}}, 2*len(content)
	for item := range slices.Chunk(state.items, 2) {
		name, _ := item[0].(string)
		switch t, ok := item[1].(torchTensor); {
		case !ok || len(name) > maxName:
			return file, fmt.Errorf("the entry %.80q is no tensor", name)
		case !t.storage.dtype.IsFloat():
			file.Integers = append(file.Integers, name)
		case t.offset < 0 || t.offset >= len(t.storage.data):
			return file, fmt.Errorf("the tensor %s: its data is missing", name)
		default:
			if file.Tensors[name], err = view(t.storage.data[t.offset:], t.shape, t.strides, &budget); err != nil {
				return file, fmt.Errorf("the tensor %s: %w", name, err)
			}
		}
	}
	return file, nil
}

func (r *torchReader) readZip() (root any, err error) {
	archive, err := openZip(r.rest)
	if err != nil {
		return nil, err
	}
	for _, member := range archive.File { // the pickle comes first
		_, name, _ := strings.Cut(member.Name, "/")
		content, err := readMember(member)
		key, isStorage := strings.CutPrefix(name, "data/")
		switch {
		case err != nil:
			return nil, err
		case name == "data.pkl" && root == nil:
			r.rest = content
			if root, err = r.load(); err != nil {
				return nil, err
			}
		case name == "byteorder" && string(content) != "little":
			return nil, errors.New("it is not little-endian")
		case isStorage && r.storages[key] != nil:
			r.storages[key].fill(content)
		}
	}
	return root, nil
}

func (r *torchReader) readLegacy() (root any, err error) {
	var pickles [5]any
	for i := range pickles {
		if pickles[i], err = r.load(); err != nil {
			return nil, err
		}
	}
	keys, ok := pickles[4].(*list)
	if !ok {
		return nil, errMalformed
	}
	for _, item := range keys.items {
		key, _ := item.(string)
		s, elements := r.storages[key], r.uint(8)
		if s == nil || r.err != nil || elements < 0 || elements > len(r.rest) {
			return nil, errCutShort
		}
		s.fill(r.take(elements * s.dtype.Size()))
	}
	return pickles[3], r.err
}

// storage resolves ("storage", class, key, device, elements).
func (r *torchReader) storage(id any) (any, error) {
	fields, _ := id.(tuple)
	if len(fields) < 5 || len(fields) > 5 && fields[5] != nil {
		return nil, errMalformed
	}
	class, key := as[global](&r.unpickler, fields[1]), as[string](&r.unpickler, fields[2])
	dtype, ok := map[global]safetensors.Type{
		"torch.FloatStorage": safetensors.F32, "torch.HalfStorage": safetensors.F16,
		"torch.BFloat16Storage": safetensors.BF16, "torch.LongStorage": safetensors.I64,
	}[class]
	if !ok || len(key) > maxName {
		return nil, fmt.Errorf("it has a %q, and weights must be float32, float16 or bfloat16", class)
	}
	r.storages[key] = cmp.Or(r.storages[key], &storage{dtype: dtype})
	return r.storages[key], nil
}

// rebuild answers the three calls that a dictionary of tensors is made with.
func (r *torchReader) rebuild(function global, args tuple) (any, error) {
	u := &r.unpickler
	switch {
	case function == "collections.OrderedDict" && len(args) == 0:
		return &dict{}, nil
	case function == "torch._utils._rebuild_parameter" && len(args) > 0:
		return args[0], nil
	case function == "torch._utils._rebuild_tensor_v2" && len(args) >= 4:
		return torchTensor{as[*storage](u, args[0]), as[int](u, args[1]), r.axes(args[2]), r.axes(args[3])}, nil
	}
	return nil, fmt.Errorf("the pickle asks to call %q, and only plain tensors are read", function)
}

func (r *torchReader) axes(value any) (numbers []int) {
	items := as[tuple](&r.unpickler, value)
	if len(items) > maxAxes {
		r.fail(fmt.Errorf("a tensor has over %d axes", maxAxes))
		return nil
	}
	for _, item := range items {
		numbers = append(numbers, as[int](&r.unpickler, item))
	}
	return numbers
}
