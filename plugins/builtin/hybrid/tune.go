package hybrid

// The neural score keeps the weight 1, which leaves two to tune. That is few enough to try a whole grid
// on the pooled n-best lists of all rounds. The grid is smoothed, since a peak of BLEU that its
// neighbours do not share is an accident of the dev set.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/progress"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/nmt"
)

// TuneOptions are the settings of [Tuning].
type TuneOptions struct {
	Iterations int `toml:"iterations" min:"0" max:"100" help:"most rounds of searching the dev set and choosing weights; 0 keeps the default weights"`
	Sentences  int `toml:"sentences" min:"1" max:"100000" help:"most dev pairs to tune on, drawn at random; their lattices stay in memory"`
}

// DefaultTuneOptions returns the recommended settings of tuning.
func DefaultTuneOptions() TuneOptions { return TuneOptions{Iterations: 4, Sentences: 2000} }

// DefaultWeights returns the weights of a model that has not been tuned.
func DefaultWeights() nmt.PathFeatures { return gridPoint(10, 10) }

// The grid has phrase-based weights from 1/8 to 1,024, and length weights from -2 to 8. Above the default
// phrase-based weight these widen with its square root, since a length term must then move both scores.
const gridRows, gridCols = 27, 41

func gridPoint(row, col int) nmt.PathFeatures {
	lattice := math.Exp2(float64(row-6) / 2)
	return nmt.PathFeatures{Neural: 1, Lattice: lattice, Length: float64(col-8) / 4 * max(1, math.Sqrt(lattice/4))}
}

// Tuning is the search for the weights that translate a dev set with the highest BLEU.
type Tuning struct {
	TuneOptions
	Dev            corpus.Parallel
	TargetLanguage string
	Log            *slog.Logger // may be nil
	Progress       progress.Func
}

// candidate is a translation of a dev line.
type candidate struct {
	nmt.PathFeatures
	stats eval.BLEUStats
}

// Run tunes for a translator's search, starting from its weights.
func (u Tuning) Run(ctx context.Context, t *Translator) (nmt.PathFeatures, error) {
	const listSize = 100
	weights, bleu := t.weights, eval.DefaultBLEU(u.TargetLanguage)
	lines, references, err := u.sample()
	if err != nil {
		return weights, err
	}
	sources, sizes := t.split(lines)
	best, err := t.fill(ctx, sources)
	if err != nil {
		return weights, err
	}
	pools, seen := make([][]candidate, len(lines)), make([]map[string]bool, len(lines))
	for i := range seen {
		seen[i] = map[string]bool{}
	}
	var tried []nmt.PathFeatures
	for round := 1; round <= u.Iterations && !slices.Contains(tried, weights); round++ {
		parts, err := t.search(ctx, sources, best, weights, 1, listSize)
		if err != nil {
			return weights, err
		}
		var total eval.BLEUStats
		added := 0
		for i, list := range rejoin(parts, sizes, listSize) {
			counter := bleu.Prepare(references[i])
			total = total.Add(counter.Stats(list[0].Text))
			for _, h := range list {
				if !seen[i][h.Text] {
					seen[i][h.Text], pools[i], added = true, append(pools[i], candidate{h.Features, counter.Stats(h.Text)}), added+1
				}
			}
		}
		cmp.Or(u.Log, slog.New(slog.DiscardHandler)).Info("tuning", "iteration", round, "bleu", fmt.Sprintf("%.2f", bleu.Score(total[:])),
			"smt_weight", fmt.Sprintf("%.4g", weights.Lattice), "length_weight", weights.Length, "new_translations", added)
		u.Progress.Report("tune", int64(round), int64(u.Iterations))
		tried, weights = append(tried, weights), optimise(pools, bleu)
		if t.exhaustive {
			break
		}
	}
	return weights, nil
}

// sample reads the dev set, and keeps each pair with the same chance if there are too many.
func (u Tuning) sample() (sources, references []string, err error) {
	random, read := rand.New(rand.NewPCG(1, 0)), 0
	for pair, err := range u.Dev.Pairs() {
		if err != nil {
			return nil, nil, err
		}
		if read++; read <= u.Sentences {
			sources, references = append(sources, pair.Source), append(references, pair.Target)
		} else if at := random.IntN(read); at < u.Sentences {
			sources[at], references[at] = pair.Source, pair.Target
		}
	}
	if read == 0 {
		return nil, nil, errors.New("the dev set is empty")
	}
	return sources, references, nil
}

// optimise returns the point of the grid around which the pools' best translations have the highest BLEU.
// Leaving the default weights must earn more than chance would: the phrase-based model was often tuned on
// the same lines, and looks better on them than it is.
func optimise(pools [][]candidate, bleu *eval.BLEU) (best nmt.PathFeatures) {
	var scores [gridRows][gridCols]float64
	for row := range gridRows {
		for col := range gridCols {
			weights := gridPoint(row, col)
			var total eval.BLEUStats
			for _, pool := range pools {
				total = total.Add(preferred(pool, weights).stats)
			}
			scores[row][col] = bleu.Score(total[:])
		}
	}
	const reach, lengthShare = 2, 0.01
	pull := 2 / math.Sqrt(float64(len(pools))) // in BLEU, for each doubling of the phrase-based weight
	highest, usual := math.Inf(-1), DefaultWeights()
	for row := range gridRows {
		for col := range gridCols {
			sum, mass := 0.0, 0.0
			for r := max(0, row-reach); r <= min(gridRows-1, row+reach); r++ {
				for c := max(0, col-reach); c <= min(gridCols-1, col+reach); c++ {
					share := math.Exp(-float64((r-row)*(r-row)+(c-col)*(c-col)) / 2)
					sum, mass = sum+share*scores[r][c], mass+share
				}
			}
			w := gridPoint(row, col)
			if score := sum/mass - pull*math.Hypot(math.Log2(w.Lattice/usual.Lattice), lengthShare*(w.Length-usual.Length)); score > highest {
				best, highest = w, score
			}
		}
	}
	return best
}

func preferred(pool []candidate, weights nmt.PathFeatures) (best *candidate) {
	highest := math.Inf(-1)
	for i := range pool {
		if score := pool[i].Dot(weights); score > highest {
			best, highest = &pool[i], score
		}
	}
	return best
}
