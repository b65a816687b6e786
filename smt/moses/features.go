package moses

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/smt/phrase"
)

// A declaration is a line of [feature]. Its methods use up its arguments, and keep the first fault.
type declaration struct {
	line
	kind, name string
	arguments  map[string]string
	err        error
}

func (d *declaration) fail(format string, args ...any) {
	if d.err == nil {
		d.err = d.errorf(format, args...)
	}
}

func (d *declaration) take(key, absent string) string {
	value, ok := d.arguments[key]
	if !ok {
		return absent
	}
	delete(d.arguments, key)
	return value
}

func (d *declaration) number(key string, absent int) int {
	word := d.take(key, strconv.Itoa(absent))
	n, err := strconv.Atoi(word)
	if err != nil || n < 0 {
		d.fail("%s=%.40s is not a whole number of 0 or more", key, word)
	}
	return n
}

func (p *parser) readFeatures() (errs []error) {
	kinds, seen := map[string]int{}, map[string]bool{}
	for _, l := range p.features {
		d := declaration{line: l, kind: l.words[0], arguments: map[string]string{}}
		for _, word := range l.words[1:] {
			key, value, ok := strings.Cut(word, "=")
			if d.arguments[key] = value; !ok {
				d.fail("expected key=value but found %.60q", word)
			}
		}
		if d.name = d.take("name", ""); d.name == "" { // Moses numbers the unnamed features of each kind
			d.name = fmt.Sprint(d.kind, kinds[d.kind])
			kinds[d.kind]++
		}
		if seen["kind "+d.kind] && d.kind != "KENLM" && d.kind != "LexicalReordering" {
			d.fail("Tandem lacks a second %.60s", d.kind)
		} else if seen[d.name] {
			d.fail("two features are named %.60s", d.name)
		}
		seen["kind "+d.kind], seen[d.name] = true, true
		p.readFeature(&d)
		for _, key := range []string{"factor", "input-factor", "output-factor"} {
			if value := d.take(key, "0"); value != "0" {
				d.fail("Tandem lacks factors, and %s has %s=%.40s", d.kind, key, value)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(d.arguments)) {
			// These say how Moses loads, tunes or filters a model.
			if !slices.Contains([]string{"num-features", "tuneable", "verbosity", "filterable", "cache-size", "load", "lazyken", "order"}, key) {
				d.fail("Tandem lacks the option %.60s of %s", key, d.kind)
			}
		}
		errs = append(errs, d.err)
	}
	return errs
}

func (p *parser) readFeature(d *declaration) {
	single := func() *Feature { return &Feature{Name: d.name, Weights: p.takeWeights(d, 1)} }
	switch d.kind {
	case "UnknownWordPenalty":
		if _, given := p.weights[d.name]; given && !slices.Equal(single().Weights, []float32{1}) {
			d.fail("Tandem lacks a weight other than 1 for UnknownWordPenalty")
		}
	case "WordPenalty":
		p.WordPenalty = single()
	case "PhrasePenalty":
		p.PhrasePenalty = single()
	case "Distortion":
		p.Distortion = single()
	case "PhraseLengthFeature":
		p.PhraseLength, p.lengthName = map[string]float32{}, d.name
	case "PhraseDictionaryMemory":
		scores := d.number("num-features", 0)
		if scores < 1 || scores > phrase.MaxScores {
			d.fail("num-features must be from 1 to %d", phrase.MaxScores)
		}
		p.Table, p.TableLimit = p.file(d, scores), d.number("table-limit", 20)
	case "KENLM":
		p.LanguageModels = append(p.LanguageModels, p.file(d, 1))
	case "OpSequenceModel":
		scores := 5
		if d.take("support-features", "yes") == "no" {
			scores = 1
		}
		p.OSM = new(p.file(d, scores))
	case "LexicalReordering":
		p.readReordering(d)
	case "PhraseDictionaryCompact", "PhraseDictionaryOnDisk", "PhraseDictionaryBinary", "ProbingPT":
		d.fail("Tandem lacks the feature %s: name the text table that it was made from, as a PhraseDictionaryMemory", d.kind)
	case "SRILM", "IRSTLM", "LanguageModel":
		d.fail("Tandem lacks the feature %s: if its file is in the ARPA format, write KENLM in its place", d.kind)
	default:
		d.fail("Tandem lacks the feature %.60s", d.kind)
	}
}

func (p *parser) readReordering(d *declaration) {
	kind, err := ParseReorderingType(d.take("type", ""))
	if err != nil {
		d.fail("%w", err)
		return
	}
	for _, other := range p.Reorderings {
		if (other.Type.Model == phrase.HierMSLR) == (kind.Model == phrase.HierMSLR) {
			d.fail("Tandem lacks %s beside %s: it has one hierarchical reordering model and one other", kind.Name, other.Type.Name)
			return
		}
	}
	p.Reorderings = append(p.Reorderings, Reordering{p.file(d, kind.Scores), kind})
}

// file reads a feature that has a path. Like Moses, it looks for a gzipped file if there is no plain one.
func (p *parser) file(d *declaration, scores int) Feature {
	path := d.take("path", "")
	if path == "" {
		d.fail("%s has no path", d.kind)
	}
	path = p.resolve(path)
	if _, err := os.Stat(path); err != nil && p.FromTandem { // the folder may have moved
		path = filepath.Join(p.dir, filepath.Base(path))
	}
	if _, err := os.Stat(path); err != nil {
		path += ".gz"
		if _, zipped := os.Stat(path); zipped != nil {
			d.fail("%s: %w", d.kind, err)
		}
	}
	return Feature{d.name, path, p.takeWeights(d, scores)}
}

func (p *parser) takeWeights(d *declaration, n int) []float32 {
	w, ok := p.weights[d.name]
	if delete(p.weights, d.name); !ok {
		d.fail("[weight] has no line for %.60s", d.name)
	} else if len(w.values) != n {
		d.err = cmp.Or(d.err, w.errorf("%.60s has %d weights, but needs %d", d.name, len(w.values), n))
	}
	return w.values
}

var lengthName = regexp.MustCompile(`^([st]|[1-9]\d*,)[1-9]\d*$`)

// readSparseWeights takes the weights that are left. Each is named by its feature, "_" and its own name.
func (p *parser) readSparseWeights() (errs []error) {
	for _, name := range slices.Sorted(maps.Keys(p.weights)) {
		w := p.weights[name]
		length, isLength := strings.CutPrefix(name, p.lengthName+"_")
		indicator, isIndicator := strings.CutPrefix(name, p.Table.Name+"_")
		switch {
		case len(w.values) == 1 && isLength && p.PhraseLength != nil && lengthName.MatchString(length):
			p.PhraseLength[length] = w.values[0]
		case len(w.values) == 1 && isIndicator:
			p.Indicators[indicator] = w.values[0]
		default:
			errs = append(errs, w.errorf("%.60s is the weight of nothing in [feature]", name))
		}
	}
	return errs
}
