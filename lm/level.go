package lm

import (
	"math"
	"math/bits"
	"unsafe"
)

// A level holds the n-grams of one order as nodes: records of bit fields, all of one size.
//
// A unigram's node is its Word. Any longer n-gram is found by its last word and the node of its
// context (all words but the last), and links to the node of its suffix (all but the first).
// A model holds the context and the suffix of each of its n-grams.
//
// The layouts differ in where a node lies: see hashed.go and compact.go. Whatever a damaged file
// holds, the methods return nodes that exist.
type level struct {
	shape
	data   []byte // the records, and padding so that any field can be read as 8 bytes
	stride uint64 // bits in a record

	key      field // the last word; in the hashed layout, below 1 + the context's node
	overflow field // hashed: an n-gram whose home is this slot lies further on
	extends  field // the n-gram has a back-off weight or is the context of a longer one
	suffix   field
	child    field // compact: where the n-grams with this context start, less their group's start
	prob     column
	backoff  column

	groups     []byte // compact: a uint32 start for every groupSize nodes
	wordBits   uint8
	lastSuffix uint32 // the last node of the level below
}

// A shape is what a file's header says of a level.
type shape struct {
	Count, Nodes  uint32 // n-grams, and the records that they lie among
	Prob, Backoff coding
	ChildBits     uint32
}

// A coding turns a field into a float32: the field is an index into a code book if there is one,
// or else the float's bits less Base.
type coding struct{ Bits, Base, Book uint32 }

// A field is a range of bits in a record.
type field struct{ offset, mask uint64 }

// A column is a field that holds a float32.
type column struct {
	field
	base uint32
	book []byte
}

const (
	maxFieldBits = 57 // what 8 bytes hold at any bit offset
	noNode       = math.MaxUint32
	maxNodes     = noNode - 1
)

// addField appends a field to the level's record.
func (l *level) addField(width int) field {
	f := field{l.stride, 1<<width - 1}
	l.stride += uint64(width)
	return f
}

// dataSize is the length of data. A spare record marks the end of the last node's children.
func (l *level) dataSize() int { return int((uint64(l.Nodes)+1)*l.stride/8) + 16 }

func (l *level) get(node uint32, f field) uint64 {
	bit := uint64(node)*l.stride + f.offset
	return load(l.data, bit>>3) >> (bit & 7) & f.mask
}

func (l *level) set(node uint32, f field, value uint64) {
	bit := uint64(node)*l.stride + f.offset
	at := l.data[bit>>3:]
	le.PutUint64(at, le.Uint64(at)&^(f.mask<<(bit&7))|value&f.mask<<(bit&7))
}

func (l *level) float(node uint32, c *column) float32 { return c.value(l.get(node, c.field)) }

func (c *column) value(code uint64) float32 {
	if len(c.book) > 0 {
		code = uint64(le.Uint32(c.book[min(4*int(code), len(c.book)-4):]))
	}
	return math.Float32frombits(uint32(code) + c.base)
}

func (l *level) suffixOf(node uint32) uint32 {
	return min(uint32(l.get(node, l.suffix)), l.lastSuffix)
}

// prefetch starts loading, for some lanes, the aligned run of records that holds the lane's node.
// The run's length is a power of two.
func (l *level) prefetch(nodes *[batchSize]uint32, lanes []lane, run uint32) {
	if len(lanes) > 0 && len(l.data) > 0 {
		prefetch(&l.data[0], nodes, lanes, -run, l.stride, (uint64(run)*l.stride-1)/8)
	}
}

// load reads 8 bytes with one bounds check.
func load(data []byte, at uint64) uint64 {
	return le.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(&data[at+7]), -7))[:])
}

// indexBits is the width of a number below n.
func indexBits(n uint32) int { return bits.Len32(max(n, 1) - 1) }

// arrange lays out the records of a model's levels. The result's first level is the empty n-gram's.
func arrange(layout Layout, shapes []shape) (levels []level, fits bool) {
	levels = make([]level, 1+len(shapes))
	wordBits := indexBits(shapes[0].Nodes)
	for i, s := range shapes {
		n, below, l := i+1, &levels[i], &levels[i+1]
		l.shape, l.wordBits, l.lastSuffix = s, uint8(wordBits), max(below.Nodes, 1)-1
		if n > 1 && layout == Hashed {
			keyBits := wordBits + bits.Len32(below.Nodes)
			if keyBits > maxFieldBits {
				return nil, false
			}
			l.key, l.overflow = l.addField(keyBits), l.addField(1)
		} else if n > 1 {
			l.key = l.addField(wordBits)
		}
		if n == 2 { // a bigram's suffix is its last word
			l.suffix = field{l.key.offset, 1<<wordBits - 1}
		} else {
			l.suffix = l.addField(indexBits(below.Nodes))
		}
		l.prob = column{field: l.addField(int(s.Prob.Bits)), base: s.Prob.Base}
		if n < len(shapes) {
			l.extends, l.child = l.addField(1), l.addField(int(s.ChildBits))
			l.backoff = column{field: l.addField(int(s.Backoff.Bits)), base: s.Backoff.Base}
		}
		if layout == Hashed {
			l.stride = (l.stride + 7) &^ 7
		}
	}
	return levels, true
}
