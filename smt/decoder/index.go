package decoder

import "math/bits"

// An index maps integers to integers by open addressing. Unlike a map it is emptied in constant
// time, which the search does for every stack. It is ready for use after reset.
type index struct {
	slots []slot
	shift uint8 // 64 - log2(len(slots))
	used  int
	epoch uint32 // slots of another epoch are free
}

type slot struct {
	key   uint64
	value int32
	epoch uint32
}

const golden = 0x9e3779b97f4a7c15

// mix folds a value into a hash.
func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^golden, value^0xd6e8feb86659fd93)
	return high ^ low
}

func (x *index) reset() {
	x.used, x.epoch = 0, x.epoch+1
	if x.slots == nil || x.epoch == 0 {
		x.slots, x.shift, x.epoch = make([]slot, 1<<8), 64-8, 1
	}
}

// add returns the value of a key, which becomes value if the key is new.
func (x *index) add(key uint64, value int32) (stored int32, added bool) {
	for i := key * golden >> (x.shift & 63); ; i = (i + 1) & uint64(len(x.slots)-1) {
		s := &x.slots[i]
		if s.epoch != x.epoch {
			*s = slot{key, value, x.epoch}
			if x.used++; 3*x.used > len(x.slots) {
				x.grow()
			}
			return value, true
		}
		if s.key == key {
			return s.value, false
		}
	}
}

func (x *index) grow() {
	old := x.slots
	x.slots, x.shift, x.used = make([]slot, 2*len(old)), x.shift-1, 0
	for _, s := range old {
		if s.epoch == x.epoch {
			x.add(s.key, s.value)
		}
	}
}
