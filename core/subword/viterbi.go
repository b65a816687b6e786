package subword

import (
	"math"
	"slices"
	"unicode/utf8"
)

const (
	unknownPenalty = 10  // how far a character without a piece scores below the worst piece
	maxSum         = 1e5 // beyond which sums start again from zero
)

// viterbi finds the segmentation with the highest sum of scores, which are natural logarithms.
type viterbi struct {
	pieces  *trie
	scores  []float32
	unknown float32
}

// A step is the last piece of the best segmentation up to some byte.
type step struct {
	score, runnerUp float32
	from, id        int32 // the id is none for a character without a piece
}

// search returns the best segmentation of s in path, which it reuses. Scores are summed in single
// precision from start, and of equals the longest last piece wins, all as in SentencePiece.
func (v *viterbi) search(path []step, s string, start float32) []step {
	path = slices.Grow(path[:0], len(s)+1)[:len(s)+1]
	worst := float32(math.Inf(-1))
	for i := range path {
		path[i] = step{worst, worst, none, none}
	}
	path[0].score = start
	for at, reach := 0, 0; at < len(s); {
		if sum := path[at].score; sum < -maxSum || sum > maxSum {
			for i := at; i <= max(at, reach); i++ {
				path[i].score -= sum
			}
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		known := false
		for length, id := range v.pieces.prefixes(s[at:]) {
			path[at+length].offer(path[at].score+v.scores[id], at, id)
			known, reach = known || length == size, max(reach, at+length)
		}
		if !known {
			path[at+size].offer(path[at].score+v.unknown, at, none)
		}
		at += size
	}
	// Gather the winners at the end, which overwrites only steps that the walk has passed.
	first := len(path)
	for at := len(s); at > 0; at = int(path[first].from) {
		first--
		path[first] = path[at]
	}
	return path[:copy(path, path[first:])]
}

func (s *step) offer(score float32, from int, id int32) {
	if s.from == none || score > s.score {
		*s = step{score, s.score, int32(from), id}
	} else if score > s.runnerUp {
		s.runnerUp = score
	}
}
