package smt

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
)

func TestSourceTextIsComposed(t *testing.T) {
	const composed, decomposed = "T\u00fcr", "Tu\u0308r"
	dir := train(t, []corpus.Pair{{Source: composed, Target: "Door"}}, nil, quick(), Run{})
	if other := train(t, []corpus.Pair{{Source: decomposed, Target: "Door"}}, nil, quick(), Run{}); !reflect.DeepEqual(files(t, dir), files(t, other)) {
		t.Error("decomposed training text made another model")
	}
	if got := translate(t, dir, 1, 0, decomposed)[0][0].Text; got != "Door" {
		t.Errorf("decomposed input became %+q", got)
	}
}

func TestOnlyLineFeedsEndLines(t *testing.T) {
	var odd []corpus.Pair
	for _, gap := range []string{"\u2028", "\u0085", "\r", "\f", "\t", "\u00a0", "\x00"} {
		odd = append(odd, corpus.Pair{Source: "Eins" + gap + "zwei", Target: "One" + gap + "two"})
	}
	pairs := slices.Concat(sample(t, "train", 10), odd, []corpus.Pair{{Source: "Tapir", Target: "Anta"}})
	source, _ := sides(pairs[10:])
	for i, list := range translate(t, train(t, pairs, nil, quick(), Run{}), 1, 0, source...) {
		if got := strings.Join(strings.Fields(list[0].Text), " "); i < len(odd) && got != "One two" || i == len(odd) && got != "Anta" {
			t.Errorf("%+q became %+q", source[i], got)
		}
	}
}
