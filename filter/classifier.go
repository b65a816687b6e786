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
)

// minNoise is the share of pairs that are presumed to have each fault, however clean the corpus looks.
func minNoise(fault int) float64 { return [faults]float64{0.003, 0.003, 0.02, 0.01}[fault] }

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
		for fault := range altered { // altered pairs are too like good ones for their share to be estimated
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
	var real, noise []float64
	for i := range examples {
		if e := &examples[i]; !e.trusted {
			real = append(real, head.odds(e.real[fault]))
			if e.noise[fault] != nil && (fault != misaligned || e.matched || evidence < 1) {
				noise = append(noise, head.odds(e.noise[fault]))
			}
		}
	}
	slices.Sort(real)
	slices.Sort(noise)
	c.noise[fault] = min(mixedShare(real, noise), maxNoise*evidence)
	dropped := int(c.noise[fault] * float64(len(real)))
	return slices.DeleteFunc(examples, func(e example) bool {
		return dropped > 0 && !e.trusted && head.odds(e.real[fault]) >= real[len(real)-dropped]
	})
}

// mixedShare estimates the share of a mixture that is distributed like a component. Above any cut it has at least
// that share of what the component has there, so each cut gives a bound; the best is taken, given its error.
// Both are sorted.
func mixedShare(mixture, component []float64) (share float64) {
	if len(component) == 0 {
		return 0
	}
	best := math.Inf(1)
	for _, tail := range []float64{0.1, 0.2, 0.4, 0.6, 0.8, 0.9} {
		cut := component[int((1-tail)*float64(len(component)))]
		bound := (1 - float64(sort.SearchFloat64s(mixture, cut))/float64(len(mixture))) / tail
		if upper := bound + 0.7/math.Sqrt(float64(len(component)))/tail; upper < best {
			best, share = upper, bound
		}
	}
	return share
}

// columns names the probabilities that the classifier's check reports.
func (c *classifier) columns() []string {
	return []string{"language", "adequacy", "source_fluency", "target_fluency"}
}

// newCheck multiplies out the doubts of the heads, and any that an earlier check left in the score.
func (c *classifier) newCheck() check {
	r := c.newReader()
	var priors [faults]float64
	for fault, share := range c.noise {
		share = max(share, minNoise(fault))
		priors[fault] = math.Log(share / (1 - share))
	}
	var x []float64
	return func(p *pair, v *Verdict) {
		var odds [faults]float64 // that the pair has a fault, against that it is good
		fold := c.fold(p)
		for fault, head := range c.heads {
			if fault != altered { // which has the features of the one before
				x = r.appendFeatures(x[:0], fault, p, fold)
			}
			if head != nil {
				odds[fault] = math.Exp(min(max(head.odds(x)+priors[fault], -maxOdds), maxOdds))
			}
		}
		unrelated, disordered := odds[misaligned]+odds[altered], odds[misorderedSource]+odds[misorderedTarget]
		foreign := math.Pow(1/v.Score-1, softness)
		score := func(odds float64) float64 { return probability(-math.Log(odds)) }
		v.Columns = [...]float64{v.Score, score(unrelated), score(odds[misorderedSource]), score(odds[misorderedTarget])}
		v.Score, v.Suspect = score(unrelated+disordered+foreign), Misaligned
		if disordered > unrelated {
			v.Suspect = Misordered
		}
	}
}

const maxOdds = 200
