package decoder_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/internal/fixture"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/phrase"
)

func referenceLines(t testing.TB, name string) []string {
	t.Helper()
	lines, err := corpus.ReadLines(fixture.Shared(t, "reference/smt/decode/"+name))
	check(t, err)
	return lines
}

// numbers returns those fields of a line that are numbers.
func numbers(line string) (values []float32) {
	for _, field := range text.Fields(line) {
		if v, err := strconv.ParseFloat(field, 32); err == nil {
			values = append(values, float32(v))
		}
	}
	return values
}

func logs(line string) []float32 {
	values := numbers(line)
	for i, v := range values {
		values[i] = float32(math.Log(float64(v)))
	}
	return values
}

// referenceDecoder loads Moses's model, with the features in the order in which Moses prints them.
func referenceDecoder(t testing.TB) *decoder.Decoder {
	reordering := map[[2]string][]float32{}
	for _, line := range referenceLines(t, "reordering-table.gz") {
		columns := strings.Split(line, " ||| ")
		reordering[[2]string(columns)] = logs(columns[2])
	}
	var pairs []pair
	for _, line := range referenceLines(t, "phrase-table.gz") {
		columns := strings.Split(line, " ||| ")
		pairs = append(pairs, pair{columns[0], columns[1], logs(columns[2]), reordering[[2]string(columns)]})
	}
	table := newTable(t, phrase.Layout{Scores: 4, Reordering: []phrase.Reordering{phrase.HierMSLR}}, pairs)
	model, err := lm.Open(t.Context(), fixture.Shared(t, "reference/smt/decode/lm.arpa.gz"))
	check(t, err)
	t.Cleanup(func() { model.Close() })

	ini := referenceLines(t, "moses.ini")
	weights := numbers(strings.Join(ini[slices.Index(ini, "[weight]"):], " "))
	features := append(decoder.Reorderings(table.Layout), decoder.Distortion{},
		decoder.NewLanguageModel("lm", model, table.Target).Feature(), decoder.WordPenalty{}, decoder.PhrasePenalty{}, decoder.Translation{Scores: 4})
	return decoder.New(table, features, weights[:len(weights)-1])
}

func segmentation(spans []decoder.Span) (out []string) {
	for _, s := range spans {
		if s.End-s.Start == 1 {
			out = append(out, fmt.Sprint(s.Start))
		} else {
			out = append(out, fmt.Sprintf("%d-%d", s.Start, s.End-1))
		}
	}
	return out
}

func TestSearchIsAsGoodAsMoses(t *testing.T) {
	d, input := referenceDecoder(t), referenceLines(t, "input.de.gz")
	for name, limit := range map[string]int{"cube10000.nbest.gz": 6, "monotone.nbest.gz": 0} {
		same := 0
		for i, line := range referenceLines(t, name) {
			columns := strings.Split(line, " ||| ")
			list, err := d.Decode(t.Context(), text.Fields(input[i]), decoder.Search{Beam: 400, DistortionLimit: limit, TableLimit: 20, NBest: 1})
			check(t, err)
			best := list[0]
			if want := numbers(columns[3])[0]; best.Score < want-0.002 {
				t.Errorf("%s:%d: total %g is below %g", name, i+1, best.Score, want)
			}
			spans := text.Fields(columns[4])
			for j := range spans {
				spans[j], _, _ = strings.Cut(spans[j], "=")
			}
			if !slices.Equal(best.Words, text.Fields(columns[1])) || !slices.Equal(segmentation(best.Spans), spans) {
				continue
			}
			same++
			if want := numbers(columns[2]); !slices.EqualFunc(best.Values, want, near) {
				t.Errorf("%s:%d: values %v, want %v", name, i+1, best.Values, want)
			}
		}
		if same < 195 {
			t.Errorf("%s: only %d derivations are the same", name, same)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	d, input := referenceDecoder(b), referenceLines(b, "input.de.gz")
	for _, beam := range []int{10, 30, 100, 400} {
		b.Run(fmt.Sprint("beam=", beam), func(b *testing.B) {
			words, total := 0, 0.0
			for b.Loop() {
				total = 0
				for _, line := range input {
					tokens := text.Fields(line)
					list, err := d.Decode(b.Context(), tokens, decoder.Search{Beam: beam, DistortionLimit: 6, TableLimit: 20, NBest: 1})
					check(b, err)
					words, total = words+len(tokens), total+float64(list[0].Score)+100*float64(list[0].Copied)
				}
			}
			b.ReportMetric(float64(words)/b.Elapsed().Seconds(), "words/s")
			b.ReportMetric(total/float64(len(input)), "score")
		})
	}
}
