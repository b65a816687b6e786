package align

import "encoding/binary"

// section reads or writes one array, as a 64-bit count and so many elements, all little-endian.
type section interface {
	appendTo(data []byte) []byte
	readFrom(data []byte) (rest []byte, ok bool)
}

type array[T byte | uint16 | int32 | uint32 | float32 | float64] struct{ values *[]T }

func (a array[T]) appendTo(data []byte) []byte {
	data = binary.LittleEndian.AppendUint64(data, uint64(len(*a.values)))
	data, _ = binary.Append(data, binary.LittleEndian, *a.values) // cannot fail for these types
	return data
}

func (a array[T]) readFrom(data []byte) ([]byte, bool) {
	if len(data) < 8 {
		return nil, false
	}
	count, data := binary.LittleEndian.Uint64(data), data[8:]
	if count > uint64(len(data)/binary.Size(T(0))) {
		return nil, false
	}
	*a.values = resize(*a.values, int(count))
	n, err := binary.Decode(data, binary.LittleEndian, *a.values)
	return data[n:], err == nil
}

func appendSections(data []byte, sections []section) []byte {
	for _, s := range sections {
		data = s.appendTo(data)
	}
	return data
}

// readSections reports whether data holds exactly these sections.
func readSections(data []byte, sections []section) (ok bool) {
	for _, s := range sections {
		if data, ok = s.readFrom(data); !ok {
			return false
		}
	}
	return len(data) == 0
}
