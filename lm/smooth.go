package lm

import "math"

// With a the adjusted count, and sums over the words x that follow the history h:
//
//	p(w | h) = (a(hw) - D(a(hw))) / Σ a(hx)  +  b(h) p(w | h without its first word)
//	b(h)     = Σ D(a(hx)) / Σ a(hx)
//
// A pruned n-gram gives its whole count to b(h). Unigrams are interpolated with the uniform
// distribution over every word but Begin.

// An outcome is the last word of an n-gram, with the n-gram's log10 probability.
type outcome struct {
	word Word
	prob float32
}

// A span counts the histories that end in a word.
type span struct {
	last Word
	size uint32
}

// log10 never exceeds 0, whatever the rounding of p.
func log10(p float64) float32 { return float32(math.Log(min(p, 1)) * math.Log10E) }

// smoothUnigrams sets the unigrams' scores and returns their probabilities.
func (est *Estimate) smoothUnigrams(adjusted []uint32) []float64 {
	d := &est.Discounts[0]
	probs := make([]float64, len(adjusted))
	var total, freed float64
	for w, count := range adjusted {
		if count > 0 && est.renumber[w] != Unknown {
			probs[w] = float64(count) - d.of(count)
		}
		total += float64(count)
		freed += float64(count) - probs[w]
	}
	uniform := freed / float64(est.vocab.len()-1)
	est.unigrams = make([]float32, est.vocab.len())
	for w := range probs {
		probs[w] = (probs[w] + uniform) / total
		est.unigrams[est.renumber[w]] = log10(probs[w])
	}
	est.unigrams[Begin] = 0
	return probs
}

// smoothed is what an order passes to the next during smoothing.
type smoothed struct {
	probs []float64 // by entry
	last  []Word    // by history: its last word
}

// smooth turns a shard's entries into outcomes and back-off weights.
func (est *Estimate) smooth(s *shard, unigrams []float64) {
	bigrams := est.smoothOrder(2, &s.bigrams, smoothed{probs: unigrams})
	for _, part := range s.parts {
		below := bigrams
		for i := range part {
			below = est.smoothOrder(3+i, &part[i], below)
		}
	}
}

func (est *Estimate) smoothOrder(n int, o *shardOrder, below smoothed) smoothed {
	d := &est.Discounts[n-1]
	histories, entries := o.histories.take(est.spill), o.entries.take(est.spill)
	if est.spill.err() != nil {
		return smoothed{}
	}
	probs, last := make([]float64, 0, len(entries)), make([]Word, len(histories))
	outcomes, backoffs := make([]outcome, 0, len(entries)), make([]float32, 0, len(histories))
	var spans []span
	for h := range histories {
		history := &histories[h]
		run := entries[:history.size]
		entries = entries[history.size:]
		var total, freed float64
		var occurrences uint32
		for _, e := range run {
			total += float64(e.adjusted)
			if occurrences += e.count; est.opts.keeps(n, e.count) {
				freed += d.of(e.adjusted)
			} else {
				freed += float64(e.adjusted)
			}
		}
		for _, e := range run {
			// The conversion rounds the product, so that machines with fused multiply-add agree.
			p := (float64(e.adjusted) - d.of(e.adjusted) + float64(freed*below.probs[e.suffix])) / total
			if probs = append(probs, p); est.opts.keeps(n, e.count) {
				outcomes = append(outcomes, outcome{est.renumber[e.word], log10(p)})
			} else {
				history.size--
			}
		}

		history.first = est.renumber[history.first]
		if last[h] = history.first; n > 2 {
			last[h] = below.last[history.suffix]
		}
		if est.opts.keeps(n-1, occurrences) || last[h] == Begin {
			if len(spans) == 0 || spans[len(spans)-1].last != last[h] {
				spans = append(spans, span{last: last[h]})
			}
			spans[len(spans)-1].size++
			backoffs = append(backoffs, log10(freed/total))
		}
	}
	o.histories, o.outcomes = put(est.spill, histories), put(est.spill, outcomes)
	o.backoffs, o.spans = put(est.spill, backoffs), put(est.spill, spans)
	return smoothed{probs, last}
}
