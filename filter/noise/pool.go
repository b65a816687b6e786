package noise

import (
	"bufio"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
	"github.com/tandem-mt/tandem/core/text"
)

// pool puts pairs in a random order. Their text waits in a file, and only an index is in memory.
type pool struct {
	file    *tempfile.Scratch
	out     *bufio.Writer
	size    int64
	keys    *rand.PCG
	entries []entry
	words   int64 // on the source side of the entries

	budget int64  // if positive, only the first pairs with this many words will be drawn
	maxKey uint64 // a pair with a higher key cannot be among them
	buf    []byte
}

type entry struct {
	key                   uint64
	offset                int64
	source, target, words int32 // two lengths in bytes, and the source's in words
}

func newPool(dir string, seed uint64) (*pool, error) {
	file, err := tempfile.NewScratch(dir, "noise-pool-*.tmp")
	if err != nil {
		return nil, err
	}
	return &pool{file: file, out: bufio.NewWriterSize(file, 1<<16), keys: rand.NewPCG(seed, orderStream), maxKey: math.MaxUint64}, nil
}

func (p *pool) close() { p.file.Close() }

func (p *pool) add(pair corpus.Pair) error {
	e := entry{key: p.keys.Uint64(), offset: p.size, source: int32(len(pair.Source)), target: int32(len(pair.Target))}
	if e.key > p.maxKey {
		return nil
	}
	e.words = int32(text.CountFields(pair.Source))
	p.entries = append(p.entries, e)
	p.size += int64(e.source + e.target)
	if p.words += int64(e.words); p.budget > 0 && p.words > 2*p.budget {
		p.prune()
	}
	p.buf = append(append(p.buf[:0], pair.Source...), pair.Target...)
	_, err := p.out.Write(p.buf)
	return err
}

func (p *pool) sort() {
	slices.SortFunc(p.entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.offset, b.offset)) })
}

// prune drops the pairs that come after the budget is met, so that a huge crawl is not copied whole.
func (p *pool) prune() {
	p.sort()
	n := 0
	for p.words = 0; p.words < p.budget; n++ {
		p.words += int64(p.entries[n].words)
	}
	p.entries, p.maxKey = p.entries[:n], p.entries[n-1].key
}

// shuffle ends the adding and readies the pool for reading.
func (p *pool) shuffle() error {
	p.sort()
	return p.out.Flush()
}

func (p *pool) pair(i int) (corpus.Pair, error) {
	e := p.entries[i]
	n := int(e.source + e.target)
	p.buf = slices.Grow(p.buf[:0], n)[:n]
	_, err := p.file.ReadAt(p.buf, e.offset)
	both := string(p.buf)
	return corpus.Pair{Source: both[:e.source], Target: both[e.source:]}, err
}
