package disksort

import "math/bits"

// AppendKey appends a list of ids that are not negative, so that the bytes of two lists sort as
// slices.Compare does, whatever follows them. An id plus one is written with the highest byte first,
// after a set bit for each byte past that one. A zero ends the list.
func AppendKey(b []byte, ids []int32) []byte {
	for _, id := range ids {
		switch n := uint32(id) + 1; {
		case n < 1<<7:
			b = append(b, byte(n))
		case n < 1<<14:
			b = append(b, 0x80|byte(n>>8), byte(n))
		case n < 1<<21:
			b = append(b, 0xC0|byte(n>>16), byte(n>>8), byte(n))
		default:
			b = append(b, 0xF0, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
		}
	}
	return append(b, 0)
}

// Key returns the bytes of the list that a record starts with.
func Key(record []byte) []byte {
	n := 0
	for record[n] != 0 {
		n += 1 + bits.LeadingZeros8(^record[n])
	}
	return record[:n+1]
}

// AppendIDs appends the ids of a key.
func AppendIDs(ids []int32, key []byte) []int32 {
	for key[0] != 0 {
		more := bits.LeadingZeros8(^key[0])
		n := uint32(key[0] & (0x7F >> more))
		for _, b := range key[1 : 1+more] {
			n = n<<8 | uint32(b)
		}
		ids, key = append(ids, int32(n-1)), key[1+more:]
	}
	return ids
}
