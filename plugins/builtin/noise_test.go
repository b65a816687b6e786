package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func TestNoise(t *testing.T) {
	french := []string{"Un chien court.", "Deux enfants jouent.", "Une femme lit."}
	inputs := map[string]sdk.Input{
		sdk.Clean: {Source: textFile(t, sources...), Target: textFile(t, references...), Languages: germanEnglish},
		"with":    {Source: textFile(t, french...), Target: textFile(t, sources...), Languages: sdk.Languages{Source: "fr", Target: "de"}},
	}
	for _, test := range []struct {
		kind    string
		options protocol.Values
		targets []string // of sources, in the noisy pairs
	}{
		{"untranslated-target", protocol.Values{"amount": 1}, sources},
		{"wrong-language-target", protocol.Values{"amount": 1, "with": "fr-de"}, french},
	} {
		dir := runSteps(t, protocol.Noise, test.kind, test.options, inputs)
		source, target, labels := readLines(t, dir, protocol.SourceFile), readLines(t, dir, protocol.TargetFile), readLines(t, dir, protocol.LabelsFile)
		if len(source) != 6 || !slices.Equal(target[:3], references) {
			t.Fatalf("%s: got %q", test.kind, target)
		}
		for i := 3; i < 6; i++ {
			if target[i] != test.targets[slices.Index(sources, source[i])] || labels[i] != test.kind {
				t.Errorf("%s: got %q, %q, %q", test.kind, source[i], target[i], labels[i])
			}
		}
	}
}

func TestNoiseFromASecondCorpusNeedsOne(t *testing.T) {
	if _, err := plan(t, protocol.Noise, "raw-crawl", nil, sdk.Clean); err == nil || !strings.Contains(err.Error(), "with: is required") {
		t.Errorf("got %v", err)
	}
}

func TestNoiseRefusesASecondCorpusInTheWrongLanguages(t *testing.T) {
	_, err := plan(t, protocol.Noise, "raw-crawl", protocol.Values{"with": "fr-de"}, sdk.Clean)
	if err == nil || !strings.Contains(err.Error(), "with: raw-crawl noise needs a corpus with de and en") {
		t.Errorf("got %v", err)
	}
}
