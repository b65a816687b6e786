package langid

import (
	"math"
	"unicode"
	"unicode/utf8"
)

// Naive Bayes over the letter trigrams of words and the words themselves, hashed into buckets.
// Logarithms in this file are natural.
const (
	maxClasses = 12
	bucketBits = 15
	flatShare  = 0.1 // of each class's probability is spread over all buckets
	temper     = 0.5 // makes up for the overlap of a word's trigrams
	wordCap    = 5   // the most that one word can count against a language, since it may be a loan or a name
	maxWords   = 100 // of a line are read
	cacheSize  = 1 << 14
)

type word struct {
	text    string
	key     uint64 // of the word in lower case
	capital bool   // and not the first of its line
}

// ideograph reports whether a letter is a word by itself.
func ideograph(r rune) bool { return r >= 0x3040 && r < 0xa000 }

func mix(key uint64, r rune) uint64 { return (key ^ key>>29 ^ uint64(r)) * 0x9e3779b97f4a7c15 }

// appendWords appends the runs of letters in a line.
func appendWords(words []word, line string) []word {
	for i := 0; i < len(line) && len(words) < maxWords; {
		start, end := i, i
		var w word
		for i < len(line) {
			r, size := rune(line[i]), 1
			lower := r | 0x20
			letter := lower >= 'a' && lower <= 'z'
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(line[i:])
				lower, letter = unicode.ToLower(r), unicode.IsLetter(r) || unicode.IsMark(r)
			}
			if ideograph(r) && i > start {
				break
			}
			if i += size; !letter {
				break
			}
			w.capital = w.capital || lower != r && len(words) > 0
			if w.key, end = mix(w.key, lower), i; ideograph(r) {
				break
			}
		}
		if w.text = line[start:end]; end > start {
			words = append(words, w)
		}
	}
	return words
}

// half divides lines in two by their words, in whatever order. A line is judged by what was learned
// from the other half.
func half(words []word) int {
	var sum uint64
	for _, w := range words {
		sum += w.key
	}
	return int(mix(sum, 0) >> 63)
}

// buckets visits a word's trigrams, and then the whole of it.
func (w word) buckets(visit func(bucket int)) {
	const three = 1<<63 - 1 // runes of 21 bits
	window, letters := uint64(boundary), 0
	for _, r := range w.text {
		if window, letters = (window<<21|uint64(unicode.ToLower(r)))&three, letters+1; letters > 1 {
			visit(int(mix(window, 0) >> (64 - bucketBits)))
		}
	}
	visit(int(mix((window<<21|boundary)&three, 0) >> (64 - bucketBits)))
	visit(int(mix(w.key, 0) >> (64 - bucketBits)))
}

// bayes holds, for each half, ln(p(bucket | class) / p(bucket if all were alike)) by bucket and then class.
type bayes struct {
	classes int
	weights [2][]float32
}

// learnBayes takes the lines of each class.
func learnBayes(classes [][]*line) *bayes {
	b := &bayes{classes: len(classes)}
	for h := range b.weights {
		weights := make([]float32, len(classes)<<bucketBits)
		for c, lines := range classes {
			total := 0.0
			for _, l := range lines {
				if l.half != h {
					for _, bucket := range l.buckets {
						weights[int(bucket)*len(classes)+c]++
					}
					total += float64(len(l.buckets))
				}
			}
			unseen := float32(math.Log(flatShare))
			for i := c; i < len(weights); i += len(classes) {
				if count := float64(weights[i]); count > 0 {
					weights[i] = float32(math.Log(flatShare + (1-flatShare)*count/total*(1<<bucketBits)))
				} else {
					weights[i] = unseen
				}
			}
		}
		b.weights[h] = weights
	}
	return b
}

// evidence is what a word says.
type evidence struct {
	key     uint64
	against [maxClasses]float32 // each class: from 0 for the likeliest to wordCap
	fit     [2]float32          // the mean weight of its buckets in the first two classes
}

// A reader remembers the evidence of the words that it met last. It is not safe for concurrent use.
type reader struct {
	*bayes
	cache [2][]evidence
}

func (b *bayes) newReader() *reader {
	return &reader{b, [2][]evidence{make([]evidence, cacheSize), make([]evidence, cacheSize)}}
}

func (r *reader) weigh(w word, half int) *evidence {
	e := &r.cache[half][w.key>>32%cacheSize]
	if e.key == w.key {
		return e
	}
	var sums [maxClasses]float32
	n := float32(0)
	w.buckets(func(bucket int) {
		for c, weight := range r.weights[half][bucket*r.classes:][:r.classes] {
			sums[c] += weight
		}
		n++
	})
	best := sums[0]
	for _, sum := range sums[:r.classes] {
		best = max(best, sum)
	}
	e.key, e.fit = w.key, [2]float32{sums[0] / n, sums[1] / n}
	for c, sum := range sums[:r.classes] {
		e.against[c] = min(wordCap, temper*(best-sum))
	}
	return e
}
