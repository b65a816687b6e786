package filter

import "math"

// The features of adequacy ask, for each word, how much likelier the other side makes it than it is by itself,
// as in IBM Model 1 and Zipporah (Xu and Koehn 2017), and compare lengths, numbers and punctuation.

const stemCacheSize = 1 << 16

// content is a word or a number of a sentence.
type content struct {
	*token
	stem       int32   // -1 if unknown
	next       int32   // one more than the index of the next word with that stem, or 0
	flat, near float32 // its probability summed over the other side's words: all alike, and favouring the diagonal
}

// An adequacyReader computes features. It serves one goroutine.
type adequacyReader struct {
	*lexicons
	ratio ratio
	cache [2][]cachedStem
	words [2][]content
	first [2][]int32 // by stem, as content.next
	set   keySet
}

type cachedStem struct {
	key  uint64
	stem int32
}

func (l *lexicons) newReader(usual ratio) *adequacyReader {
	r := &adequacyReader{lexicons: l, ratio: usual}
	for side, s := range l.stems {
		r.cache[side], r.first[side] = make([]cachedStem, stemCacheSize), make([]int32, s.vocab.Len())
	}
	return r
}

func (r *adequacyReader) read(side int, s *sentence) {
	words := r.words[side][:0]
	for i := range s.tokens {
		t := &s.tokens[i]
		if t.shape > number {
			continue
		}
		cached := &r.cache[side][t.key>>32%stemCacheSize]
		if cached.key != t.key {
			cached.key = t.key
			cached.stem, _ = r.stems[side].vocab.ID(r.stems[side].of(t))
		}
		w := content{token: t, stem: cached.stem}
		if w.stem >= 0 {
			w.next, r.first[side][w.stem] = r.first[side][w.stem], int32(len(words)+1)
		}
		words = append(words, w)
	}
	r.words[side] = words
}

// appendFeatures judges a pair by the lexicon of a fold.
func (r *adequacyReader) appendFeatures(x []float64, p *pair, fold int) []float64 {
	lexicon := &r.folds[fold]
	r.read(source, &p[source])
	r.read(target, &p[target])
	for side := range p {
		x = r.appendExplained(x, lexicon, side, r.translate(lexicon, 1-side))
	}
	for side, words := range r.words {
		for _, w := range words {
			if w.stem >= 0 {
				r.first[side][w.stem] = 0
			}
		}
	}
	return r.appendSurface(x, p)
}

// translate spreads the translations of one side's words over the other's, and returns how well it knows them, from 0 to 1.
func (r *adequacyReader) translate(lexicon *lexicon, given int) float64 {
	words, first := r.words[1-given], r.first[1-given]
	n, m := float32(len(r.words[given])), float32(len(words))
	var known float32
	for i, g := range r.words[given] {
		if g.stem < 0 {
			continue
		}
		count := lexicon.counts[given][g.stem]
		known += count / (count + 3)
		for _, t := range lexicon.translations[given][g.stem] {
			for j := first[t.word]; j != 0; j = words[j-1].next {
				distance := (float32(i)+0.5)/n - (float32(j)-0.5)/m
				words[j-1].flat += t.prob / n
				words[j-1].near += t.prob / n * 3 / (1 + 64*distance*distance)
			}
		}
	}
	return float64(known / max(1, n))
}

func (r *adequacyReader) appendExplained(x []float64, lexicon *lexicon, side int, otherKnown float64) []float64 {
	r.set.reset(2 * len(r.words[1-side]))
	for _, w := range r.words[1-side] {
		r.set.add(w.key)
		r.set.add(w.head)
	}
	var gain, nearGain, loss, contentLoss, copied, cognates, unknown, unknownNames, run, longestRun float64
	for i, w := range r.words[side] {
		count := 0.0
		if w.stem >= 0 {
			count = float64(lexicon.counts[side][w.stem])
		}
		prior, trust := (count+1)/float64(lexicon.total[side]+1000), 0.9*count/(count+3)
		rare := 1 / (1 + 500*prior)
		flat := math.Log(1 - trust + trust*float64(w.flat)/prior)
		switch {
		case r.set.has(w.key):
			copied, run = copied+rare, 0
		case flat > 0:
			gain, run = gain+flat, 0
			nearGain += math.Log(1 - trust + trust*float64(w.near)/prior)
		case r.set.has(w.head):
			cognates, run = cognates+rare, 0
		default:
			loss, contentLoss, run = loss-flat, contentLoss-flat*rare, run+1
			longestRun = max(longestRun, run)
			unknown += 1 - trust
			unknownNames += (1 - trust) * indicator(w.shape != lower && i > 0)
		}
	}
	root := math.Sqrt(float64(len(r.words[side]) + 1))
	for _, sum := range [...]float64{gain, nearGain, loss, contentLoss, contentLoss * otherKnown, copied, cognates, unknown, unknownNames, longestRun} {
		x = append(x, sum/root, sum/root/root)
	}
	return append(x, otherKnown)
}

func (r *adequacyReader) appendSurface(x []float64, p *pair) []float64 {
	a, b := r.ratio.lengths(p)
	deviation := math.Abs(a-b) / math.Sqrt(a+b+1) // Gale and Church 1993
	x = append(x, deviation, math.Sqrt(deviation), math.Abs(math.Log((a+4)/(b+4))), math.Log(a+b+1), 10/(a+b+10))

	var numbers [2]float64
	if p[source].numberBag != p[target].numberBag {
		numbers = [2]float64{unmatched(&r.set, p, source, number), unmatched(&r.set, p, target, number)}
	}
	marks := unmatched(&r.set, p, source, symbol) + unmatched(&r.set, p, target, symbol)
	ends := [2]token{p[source].tokens[len(p[source].tokens)-1], p[target].tokens[len(p[target].tokens)-1]}
	return append(x, math.Log1p(numbers[source]+numbers[target]), indicator(min(numbers[source], numbers[target]) > 0), math.Log1p(marks),
		indicator(ends[source].shape == symbol != (ends[target].shape == symbol)), indicator(isQuestion(ends[source]) != isQuestion(ends[target])),
		indicator(p[source].tagBag != p[target].tagBag), math.Sqrt(math.Abs(p[source].breaks()-p[target].breaks())))
}

// breaks counts the places within a line where another sentence seems to start.
func (s *sentence) breaks() (n float64) {
	for i := 2; i < len(s.tokens); i++ {
		if mark := &s.tokens[i-1]; mark.shape == symbol && s.tokens[i].shape == capital && len(s.tokens[i-2].text) > 3 {
			n += indicator(mark.text == "." || mark.text == "?" || mark.text == "!")
		}
	}
	return n
}

func isQuestion(last token) bool { return last.text == "?" || last.text == "？" || last.text == "؟" }
