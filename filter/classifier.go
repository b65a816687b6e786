package filter

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/parallel"
)

// The classifier learns from real pairs, of which many may be noise, and from synthetic noise. It alternates
// between estimating how many real pairs have a fault, and learning without that many of the most suspect
// (Garg et al. 2021, "Mixture Proportion Estimation and PU Learning: A Modern Approach").

const (
	examplePairs = 6000 // from the corpus, and as many from a clean one
	trimmings    = 3
	ampleSample  = 1000 // with fewer pairs the models are weak, and estimates of noise are held down
	maxNoise     = 0.9
	maxOdds      = 100 // nats
)

// minNoise is the share of pairs that are presumed to have each fault, however clean the corpus looks.
func minNoise(fault int) float64 { return [faults]float64{0.002, 0.002, 0.02, 0.01, 0.01}[fault] }

// models gives the features of pairs. A part that is not needed is nil.
type models struct {
	lexicons *lexicons
	ratio    ratio
	fluency  *[2]fluency
}

func (m *models) fold(p *pair) int {
	if m.lexicons == nil {
		return 0
	}
	return p[source].fold(len(m.lexicons.folds))
}

// A reader serves one goroutine.
type reader struct {
	*models
	adequacy *adequacyReader
}

func (m *models) newReader() *reader {
	r := &reader{models: m}
	if m.lexicons != nil {
		r.adequacy = m.lexicons.newReader(m.ratio)
	}
	return r
}

func (r *reader) appendFeatures(x []float64, fault int, p *pair, fold int) []float64 {
	switch {
	case fault < misaligned && r.fluency != nil:
		return r.fluency[fault].appendFeatures(x, &p[fault])
	case fault >= misaligned && r.adequacy != nil:
		return r.adequacy.appendFeatures(x, p, fold)
	}
	return nil
}

type classifier struct {
	*models
	heads [faults]logistic // nil where there was nothing to learn from
	noise [faults]float64  // the share of the corpus with each fault, among the pairs without an earlier one
}

func learnClassifier(ctx context.Context, threads int, m *models, noisy, clean []corpus.Pair) (*classifier, error) {
	evidence := min(1, float64(len(noisy)+len(clean))/ampleSample)
	clean = head(clean, examplePairs)
	examples, err := m.examples(ctx, threads, slices.Concat(clean, head(noisy, examplePairs)), len(clean))
	if err != nil {
		return nil, err
	}
	c := &classifier{models: m}
	good := examples
	for range trimmings {
		if err := parallel.For(ctx, threads, faults, func(_, fault int) error { c.fit(fault, good); return nil }); err != nil {
			return nil, err
		}
		good = slices.Clone(examples)
		for fault := range misaligned + 1 { // the others are too like good ones for their share to be estimated
			good = c.trim(fault, good, evidence)
		}
	}
	return c, nil
}

func (c *classifier) fit(fault int, examples []example) {
	var good, noise [][]float64
	for i := range examples {
		if e := &examples[i]; e.noise[fault] != nil {
			good, noise = append(good, e.real[fault]), append(noise, e.noise[fault])
		}
	}
	c.heads[fault] = fitLogistic(good, noise, c.heads[fault])
}

// trim estimates the share of untrusted examples that have a fault, and drops that many.
func (c *classifier) trim(fault int, examples []example, evidence float64) []example {
	head := c.heads[fault]
	if head == nil {
		return examples
	}
	var found []float64
	var noise [2][]float64 // real noise may be like either sort
	for i := range examples {
		if e := &examples[i]; !e.trusted {
			found = append(found, head.odds(e.real[fault]))
			if sort := int(indicator(fault == misaligned && e.matched && evidence == 1)); e.noise[fault] != nil {
				noise[sort] = append(noise[sort], head.odds(e.noise[fault]))
			}
		}
	}
	slices.Sort(found)
	estimate := func(tails ...float64) float64 {
		return min(max(mixedShare(found, noise[0], tails), mixedShare(found, noise[1], tails)), maxNoise*evidence)
	}
	c.noise[fault] = estimate(0.05, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9)
	suspect := c.noise[fault]
	if fault == misaligned {
		// Real misalignment may lack the most glaring cases, and a head that learns from some as if it were good
		// plays it down. So more is dropped than is surely there.
		c.noise[fault] = estimate(0.3, 0.5, 0.7, 0.8, 0.9)
		suspect = max(c.noise[fault], estimate(0.85))
	}
	dropped := int(suspect * float64(len(found)))
	return slices.DeleteFunc(examples, func(e example) bool {
		return dropped > 0 && !e.trusted && head.odds(e.real[fault]) >= found[len(found)-dropped]
	})
}

// mixedShare estimates the share of a mixture that is distributed like a component. Above any cut it has at least
// that share of what the component has there, so each cut gives a bound; the best is taken, given its error.
// Tails are the shares of the component above the cuts. The mixture is sorted.
func mixedShare(mixture, component, tails []float64) (share float64) {
	if len(component) == 0 {
		return 0
	}
	slices.Sort(component)
	best, least := math.Inf(1), math.Inf(1)
	for _, tail := range tails {
		cut := component[int((1-tail)*float64(len(component)))]
		bound := (1 - float64(sort.SearchFloat64s(mixture, cut))/float64(len(mixture))) / tail
		if upper := bound + math.Sqrt((bound+0.01)/tail/float64(len(component)))*2; upper < best {
			best, share = upper, bound
		}
		least = min(least, bound)
	}
	if least < share/2 { // the pairs at that cut resemble the component only a little
		return least
	}
	return share
}

// columns names the probabilities that the classifier's check reports.
func (c *classifier) columns() []string {
	return []string{"language", "adequacy", "source_fluency", "target_fluency"}
}

// newCheck adds up the odds of the faults, and of a wrong language, which an earlier check left in the score.
func (c *classifier) newCheck() check {
	r := c.newReader()
	var priors [faults]float64
	for fault, share := range c.noise {
		if fault < misaligned { // a small share is as a rule lists, whose order is free
			share *= min(1, 4*share)
		}
		share = max(share, minNoise(fault))
		priors[fault] = math.Log(share / (1 - share))
	}
	var x []float64
	var set keySet
	return func(p *pair, v *Verdict) {
		var odds [faults]float64 // that the pair has a fault, against that it is good
		fold := c.fold(p)
		for fault, head := range c.heads {
			if fault <= misaligned { // the rest have its features
				x = r.appendFeatures(x[:0], fault, p, fold)
			}
			if head != nil {
				odds[fault] = math.Exp(min(max(head.odds(x)+priors[fault], -maxOdds), maxOdds))
			}
		}
		unrelated := (odds[misaligned] + odds[incomplete] + odds[altered]) * numberDoubt(&set, p)
		score := func(odds float64) float64 { return probability(-math.Log(odds)) }
		v.Columns = [...]float64{v.Score, score(unrelated), score(odds[misorderedSource]), score(odds[misorderedTarget])}
		disordered, foreign := odds[misorderedSource]+odds[misorderedTarget], math.Pow(1/v.Score-1, softness)
		v.order = score(disordered)
		if v.Suspect = Misaligned; disordered > unrelated {
			v.Suspect = Misordered
		}
		// Titles and lists are seldom fluent and names are foreign, so these doubts fade fast below even odds.
		if c.lexicons != nil {
			disordered, foreign = disordered*min(1, disordered*disordered), foreign*min(1, foreign)
		}
		v.Score = score(unrelated + disordered + foreign)
	}
}

// numberDoubt is the factor by which numbers that disagree raise the odds of a fault. The heads learn too little
// of it from a corpus where they often do, such as one made from templates.
func numberDoubt(set *keySet, p *pair) float64 {
	if p[source].numberBag == p[target].numberBag {
		return 1
	}
	if unmatched(set, p, source, number) > 0 && unmatched(set, p, target, number) > 0 {
		return 10
	}
	return 2
}
