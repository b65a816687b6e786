package subword

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/core/parallel"
)

const (
	seedsPerPiece  = 12   // candidates to start with, for each piece asked for
	shrink         = 0.75 // the share of the pieces that survives a round
	emSteps        = 2    // in a round
	minProbability = 1e-9
	minCount       = 0.5     // a piece expected less often is dropped
	countUnit      = 1 << 20 // expected counts are summed as integers, so that their order does not matter
	blockRuns      = 2048
)

// LearnUnigram learns a model of size pieces, or fewer if the text has too few that recur. From many
// frequent substrings it estimates probabilities by EM, drops the pieces whose loss lowers the
// likelihood least, and repeats (Kudo 2018, section 3.2).
// The result depends neither on threads nor on the order in which lines were counted.
func LearnUnigram(ctx context.Context, counter *Counter, size, threads int) (*Model, error) {
	if err := checkLearnable(counter, size); err != nil {
		return nil, err
	}
	room := min(size-MinSize, math.MaxInt32/seedsPerPiece)
	alphabet, runs := alphabetOf(countChunks(counter), room-room/4)
	longer, err := seeds(ctx, runs, seedsPerPiece*room, threads)
	if err != nil {
		return nil, err
	}
	l := &unigramLearner{pieces: slices.Concat(alphabet, longer), characters: len(alphabet), threads: parallel.Threads(threads)}
	if err := l.buildLattices(ctx, runs); err != nil {
		return nil, err
	}
	for target := room + '~' - ' ' + 1; ; { // printable ASCII is counted among the bytes
		for range emSteps {
			if err := l.estimate(ctx); err != nil {
				return nil, err
			}
		}
		if len(l.pieces) <= target {
			return l.model()
		}
		if err := l.prune(ctx, target); err != nil {
			return nil, err
		}
	}
}

// unigramLearner finds each candidate in the text once, and then only deletes edges.
type unigramLearner struct {
	pieces     []substring // with expected counts; single characters first, which are never dropped
	characters int
	blocks     []latticeBlock
	threads    int
}

// latticeBlock holds a lattice for each of some runs, and after it the run's end mark.
type latticeBlock struct {
	runs  []substring
	edges []edge // by rising from
}

type edge struct {
	piece    int32 // none for an end mark
	from, to uint8 // bytes
}

func (l *unigramLearner) index() *trie {
	keys := make([]string, len(l.pieces))
	for id, piece := range l.pieces {
		keys[id] = piece.text
	}
	return newTrie(keys)
}

func (l *unigramLearner) buildLattices(ctx context.Context, runs []substring) error {
	for some := range slices.Chunk(runs, blockRuns) {
		l.blocks = append(l.blocks, latticeBlock{runs: some})
	}
	index, scratch := l.index(), make([][]edge, l.threads)
	return parallel.For(ctx, l.threads, len(l.blocks), func(worker, b int) error {
		edges := scratch[worker][:0]
		for _, run := range l.blocks[b].runs {
			for at := range run.text {
				for length, id := range index.prefixes(run.text[at:]) {
					edges = append(edges, edge{id, uint8(at), uint8(at + length)})
				}
			}
			edges = append(edges, edge{piece: none})
		}
		scratch[worker], l.blocks[b].edges = edges, slices.Clone(edges)
		return nil
	})
}

func (l *unigramLearner) total() float64 {
	total := 1.0
	for _, piece := range l.pieces {
		total += piece.count
	}
	return total
}

// probabilities takes half a count from each piece, as variational Bayes nearly does, so that rare ones fade.
func (l *unigramLearner) probabilities() []float64 {
	p, total := make([]float64, len(l.pieces)), l.total()
	for id, piece := range l.pieces {
		p[id] = max(max(piece.count-0.5, piece.count/8, 0.01)/total, minProbability)
	}
	return p
}

// estimate is a step of EM.
func (l *unigramLearner) estimate(ctx context.Context) error {
	p, counts := l.probabilities(), make([][]int64, min(l.threads, len(l.blocks)))
	for worker := range counts {
		counts[worker] = make([]int64, len(p))
	}
	err := parallel.For(ctx, l.threads, len(l.blocks), func(worker, b int) error {
		l.blocks[b].expect(p, counts[worker])
		return nil
	})
	for id := range l.pieces {
		sum := int64(0)
		for _, some := range counts {
			sum += some[id]
		}
		l.pieces[id].count = float64(sum) / countUnit
	}
	return err
}

// expect adds the expected count of each piece, by the forward-backward algorithm.
func (b *latticeBlock) expect(p []float64, counts []int64) {
	var forward, backward [256]float64
	edges := b.edges
	for _, run := range b.runs {
		end := len(run.text)
		clear(forward[:end+1])
		clear(backward[:end+1])
		forward[0] = 1
		n := 0
		for ; edges[n].piece != none; n++ {
			e := edges[n]
			forward[e.to] += forward[e.from] * p[e.piece]
		}
		backward[end] = run.count * countUnit
		scale := 1 / forward[end]
		for _, e := range slices.Backward(edges[:n]) {
			rest := p[e.piece] * backward[e.to]
			backward[e.from] += rest
			counts[e.piece] += int64(forward[e.from] * scale * rest)
		}
		edges = edges[n+1:]
	}
}

// prune keeps a share of the pieces, and at least target.
func (l *unigramLearner) prune(ctx context.Context, target int) error {
	losses, err := l.losses(ctx)
	if err != nil {
		return err
	}
	var order []int32
	used := l.characters
	for id := l.characters; id < len(l.pieces); id++ {
		if order = append(order, int32(id)); l.pieces[id].count >= minCount {
			used++
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(losses[b], losses[a]), cmp.Compare(a, b)) })
	keep := max(target, min(used, int(shrink*float64(len(l.pieces)))))
	ids := make([]int32, len(l.pieces))
	for _, id := range order[keep-l.characters:] {
		ids[id] = none
	}
	kept := l.pieces[:0]
	for id, piece := range l.pieces {
		if ids[id] != none {
			ids[id], kept = int32(len(kept)), append(kept, piece)
		}
	}
	l.pieces = kept
	return parallel.For(ctx, l.threads, len(l.blocks), func(_, b int) error {
		edges := l.blocks[b].edges[:0]
		for _, e := range l.blocks[b].edges {
			if e.piece != none {
				if e.piece = ids[e.piece]; e.piece == none {
					continue
				}
			}
			edges = append(edges, e)
		}
		l.blocks[b].edges = edges
		return nil
	})
}

// losses estimates by how much the log likelihood would fall without each piece, if its count went
// to the pieces of its next best segmentation.
func (l *unigramLearner) losses(ctx context.Context) ([]float64, error) {
	index, total, losses := l.index(), l.total(), make([]float64, len(l.pieces))
	return losses, parallel.For(ctx, l.threads, len(l.pieces)-l.characters, func(_, i int) error {
		id := l.characters + i
		piece := l.pieces[id]
		if piece.count < minCount {
			losses[id] = piece.count - math.MaxInt32
			return nil
		}
		var best [maxPieceLength*utf8.UTFMax + 1]float64 // probability up to each byte
		best[0] = 1
		for at := range piece.text {
			for length, part := range index.prefixes(piece.text[at:]) {
				if int(part) != id {
					best[at+length] = max(best[at+length], best[at]*(l.pieces[part].count+piece.count)/(total+piece.count))
				}
			}
		}
		losses[id] = piece.count * math.Log(piece.count/total/best[len(piece.text)])
		return nil
	})
}

// model numbers the pieces by falling probability.
func (l *unigramLearner) model() (*Model, error) {
	for id, p := range l.probabilities() {
		l.pieces[id].count = p
	}
	slices.SortFunc(l.pieces, func(a, b substring) int {
		return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.text, b.text))
	})
	u := newUnigram()
	for _, piece := range l.pieces {
		u.addPiece(piece.text, float32(math.Round(math.Log(piece.count)/scoreUnit)*scoreUnit))
	}
	return u.finish()
}
