package lm

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// raggedModel draws n-grams regardless of whether their contexts and suffixes are listed.
func raggedModel(random *rand.Rand, order, words, perOrder int) (arpa string, tokens []string) {
	tokens = markerNames()
	for w := range words {
		tokens = append(tokens, fmt.Sprint("w", w))
	}
	head, body := "\\data\\\n", ""
	for n := 1; n <= order; n++ {
		ngrams := tokens
		if n > 1 {
			drawn := map[string]bool{}
			for range random.IntN(perOrder) {
				var ngram []string
				for range n {
					ngram = append(ngram, tokens[random.IntN(len(tokens))])
				}
				drawn[strings.Join(ngram, " ")] = true
			}
			ngrams = slices.Sorted(maps.Keys(drawn))
		}
		head += fmt.Sprintf("ngram %d=%d\n", n, len(ngrams))
		body += fmt.Sprintf("\n\\%d-grams:\n", n)
		for _, ngram := range ngrams {
			if body += fmt.Sprintf("%.3f\t%s", -3*random.Float64(), ngram); n < order && random.IntN(3) > 0 {
				body += fmt.Sprintf("\t%.1f", 0.5-2*random.Float64())
			}
			body += "\n"
		}
	}
	return head + body + "\n\\end\\\n", tokens
}

func TestEveryWayToScoreFollowsTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		order := rapid.IntRange(1, 7).Draw(t, "order")
		arpa, tokens := raggedModel(random, order, rapid.IntRange(0, 8).Draw(t, "words"), 120)
		tab := tableOf(arpa)
		words := make([]Word, rapid.IntRange(0, 400).Draw(t, "length"))
		want, history := make([]float64, len(words)), []string{"<s>"}
		for i := range words {
			words[i] = Word(random.IntN(len(tokens)))
			history = append(history, tokens[words[i]])
			if want[i] = tab.score(history[max(len(history)-order, 0):]); words[i] == End {
				history = history[:1]
			}
		}
		for v, m := range variants(t, modelOf(t, arpa)) {
			results := m.ScoreSentences(nil, words, m.BeginState())
			queries, states := make([]Query, len(words)), make([]State, len(words))
			state := m.BeginState()
			for i, w := range words {
				queries[i] = Query{State: state, Word: w}
				var score float32
				if score, state = m.Score(state, w); !near(float64(score), want[i], 1e-5) || score != results[i].Score {
					t.Fatalf("variant %d, word %d: scores %v and %v, want %v", v, i, score, results[i].Score, want[i])
				}
				if states[i] = state; w == End {
					state = m.BeginState()
				}
			}
			m.ScoreBatch(queries)
			for i, q := range queries {
				if q.Result != results[i] || q.State != states[i] {
					t.Fatalf("variant %d, word %d: %+v, want %v and %v", v, i, q, results[i], states[i])
				}
			}
		}
	})
}

func TestEveryLayoutExportsTheSameNGrams(t *testing.T) {
	est := estimate(t, optionsOf(4, 0, 0, 1), zipfText(3, 4000, 2000))
	want := tableOf(arpaOf(t, est))
	for _, m := range variants(t, closing(t, must(Build(t.Context(), est)))) {
		requireSameTables(t, tableOf(arpaOf(t, m)), want, 0)
	}
}

func TestStatesAreMinimal(t *testing.T) {
	for _, m := range variants(t, trained(t, 4, []string{"a b c d e", "x b c y"})) {
		after := func(line string) State {
			state := m.NullState()
			for token := range strings.FieldsSeq(line) {
				_, state = m.Score(state, m.Word(token))
			}
			return state
		}
		for line, want := range map[string]int{"": 0, "a": 1, "a b c": 3, "a b c d": 3, "e b c": 2, "a b new": 0} {
			if got := after(line).Len(); got != want {
				t.Errorf("the state after %q has %d words, want %d", line, got, want)
			}
		}
		if after("e b c") != after("y b c") || after("a b c").Key() == after("x b c").Key() {
			t.Error("states do not compare as their words do")
		}
		if _, last := m.Score(after("d e"), End); last != m.NullState() {
			t.Errorf("the state after End is %v", last)
		}
	}
}

func TestScoringDoesNotAllocate(t *testing.T) {
	for _, m := range variants(t, trained(t, 3, zipfText(4, 50, 20))) {
		queries := make([]Query, 300)
		if n := testing.AllocsPerRun(10, func() {
			_, queries[0].State = m.Score(m.BeginState(), m.WordBytes([]byte("w1")))
			m.ScoreBatch(queries)
		}); n > 0 {
			t.Errorf("%v allocations", n)
		}
	}
}
