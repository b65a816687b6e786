// Package synthetic generates a small German-English corpus from a seeded grammar, for the demo and
// for tests. Its sentences are grammatical but often make little sense, and its scores say nothing
// about real text.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
)

// The languages of a pair's Source and Target.
const (
	SourceLang = "de"
	TargetLang = "en"
)

const minWords, maxWords = 6, 16 // of a German sentence

func domains() []string { return []string{"everyday", "medical"} }

type split struct {
	name  string
	pairs int // in each domain
}

func splits() []split { return []split{{"train", 3000}, {"dev", 100}, {"test", 150}} }

// Names lists the sets: train, dev and test, and the half of each that is in one domain.
func Names() []string {
	var names []string
	for _, domain := range append([]string{""}, domains()...) {
		for _, s := range splits() {
			names = append(names, strings.TrimPrefix(domain+"-"+s.name, "-"))
		}
	}
	return names
}

// Generate returns a set, the same on every platform. No German sentence occurs twice in the
// union of train, dev and test, in which the domains alternate.
func Generate(name string) ([]corpus.Pair, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("there is no synthetic set %q; the sets are %s", name, strings.Join(Names(), ", "))
	}
	var grammars []*grammar
	for i, domain := range domains() {
		grammars = append(grammars, &grammar{loadLexicon(domain), rand.New(rand.NewPCG(2018, uint64(i)))})
	}
	seen := map[string]bool{}
	var pairs []corpus.Pair
	for _, s := range splits() {
		for range s.pairs {
			for i, domain := range domains() {
				if pair := grammars[i].unseen(seen); name == s.name || name == domain+"-"+s.name {
					pairs = append(pairs, pair)
				}
			}
		}
	}
	return pairs, nil
}

// unseen draws sentences until one is new and of a fit length.
func (g *grammar) unseen(seen map[string]bool) corpus.Pair {
	for {
		s := g.sentence()
		if n := text.CountFields(s.de); n >= minWords && n <= maxWords && !seen[s.de] {
			seen[s.de] = true
			return corpus.Pair{Source: s.de, Target: s.en}
		}
	}
}
