package decoder

import (
	"slices"

	"github.com/tandem-mt/tandem/smt/phrase"
)

const (
	// unknownPenalty is added for each copied word, so that any phrase that covers it is preferred.
	unknownPenalty = -100
	// cacheLimit is the number of phrases and options at which the cache is emptied.
	cacheLimit = 1 << 15
	// costlyRatio is how many times the table limit a phrase's translations must number to outlive that.
	costlyRatio = 16
)

// A sentence is the input with the options for its spans.
type sentence struct {
	words   []string
	ids     []int32
	choices []choice // by start, then by end; every word has a choice of its own
	starts  []int    // by position: its first choice
	walls   []int    // by position: the first wall from there on, or the end
}

func (s *sentence) findWalls(isWall func(string) bool) {
	s.walls = resized(s.walls, len(s.words))
	for i, wall := len(s.words)-1, len(s.words); i >= 0; i-- {
		if isWall != nil && isWall(s.words[i]) {
			wall = i
		}
		s.walls[i] = wall
	}
}

// A choice is a span with its options, the best first.
type choice struct {
	Span
	options []Option
}

func (s *sentence) choicesAt(start int) []choice { return s.choices[s.starts[start]:s.starts[start+1]] }

// An optionCache keeps the best options of the source phrases met so far, as a trie: a common word
// has thousands of translations, and all must be rated to find the best few.
type optionCache struct {
	limit    int   // the table limit that was applied
	children index // (node, word) to node
	nodes    []cached
	size     int
	costly   map[[phrase.MaxLength + 1]int32]cached // by length and words

	entries phrase.Entries
	ranked  []ranked
	trials  []Option
}

type cached struct {
	options []Option
	longer  bool // the table has phrases that continue this one
}

type ranked struct {
	rank  float32
	entry int
}

func (c *optionCache) reset(limit int) {
	if limit != c.limit {
		c.costly = map[[phrase.MaxLength + 1]int32]cached{}
	}
	clear(c.nodes)
	c.limit, c.size, c.nodes = limit, 0, append(c.nodes[:0], cached{longer: true})
	c.children.reset()
}

// collect finds the options for each span of a sentence.
func (d *Decoder) collect(words []string, tableLimit int) error {
	s, cache := &d.sentence, &d.cache
	if cache.limit != tableLimit || cache.size > cacheLimit {
		cache.reset(tableLimit)
	}
	s.words, s.ids, s.choices, s.starts = words, s.ids[:0], s.choices[:0], append(s.starts[:0], 0)
	for _, word := range words {
		id, _ := d.table.Source.ID(word)
		s.ids = append(s.ids, id)
	}
	for start := range words {
		node := int32(0)
		for end := start + 1; end <= len(words) && cache.nodes[node].longer; end++ {
			var added bool
			node, added = cache.children.add(uint64(node)<<32|uint64(uint32(s.ids[end-1])), int32(len(cache.nodes)))
			if added {
				if err := d.load(s.ids[start:end]); err != nil {
					cache.reset(tableLimit)
					return err
				}
			}
			options := cache.nodes[node].options
			if len(options) == 0 && end == start+1 {
				options = d.copyOption(start)
			}
			if len(options) > 0 {
				s.choices = append(s.choices, choice{Span{start, end}, options})
			}
		}
		s.starts = append(s.starts, len(s.choices))
	}
	return nil
}

// load adds a node with the best translations of a source phrase to the cache.
func (d *Decoder) load(source []int32) error {
	c := &d.cache
	key := [phrase.MaxLength + 1]int32{int32(len(source))}
	copy(key[1:], source)
	if known, ok := c.costly[key]; ok {
		c.nodes = append(c.nodes, known)
		return nil
	}
	longer, err := d.table.Lookup(source, &c.entries)
	if err != nil {
		return err
	}
	source = slices.Clone(source)
	options := d.bestOptions(source)
	c.nodes, c.size = append(c.nodes, cached{options, longer}), c.size+1+len(options)
	if len(c.entries.List)/costlyRatio >= c.limit {
		c.costly[key] = cached{options, longer}
	}
	return nil
}

// copyOption returns the option that passes a word through. Equal words get equal target ids.
func (d *Decoder) copyOption(position int) []Option {
	s := &d.sentence
	word := s.words[position]
	id, ok := d.table.Target.ID(word)
	if !ok {
		id = int32(d.table.Target.Len() + slices.Index(s.words, word))
	}
	options := []Option{{
		Target: []int32{id}, Links: []phrase.Link{{}},
		Source: s.ids[position : position+1], Unknown: word, notes: make([]uint32, len(d.features)),
	}}
	d.rate(&options[0], d.features)
	return options
}
