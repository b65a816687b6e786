package safetensors

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Type is the type of a tensor's elements, by its name in a header.
type Type string

// The types of weights, and of indices.
const (
	F32  Type = "F32"
	F16  Type = "F16"
	BF16 Type = "BF16"
	I64  Type = "I64"
)

// Size returns the bytes of an element, or 0 for a type that is not supported.
func (t Type) Size() int {
	switch t {
	case "BOOL", "I8", "U8":
		return 1
	case F16, BF16, "I16", "U16":
		return 2
	case F32, "I32", "U32":
		return 4
	case I64, "U64":
		return 8
	}
	return 0
}

// IsFloat reports whether Floats can decode the type.
func (t Type) IsFloat() bool { return t == F32 || t == F16 || t == BF16 }

// Floats decodes little-endian elements.
func (t Type) Floats(data []byte) []float32 {
	values := make([]float32, len(data)/t.Size())
	switch t {
	case F16:
		for i := range values {
			values[i] = float16.Frombits(binary.LittleEndian.Uint16(data[2*i:])).Float32()
		}
	case BF16:
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
		}
	default:
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
	}
	return values
}
