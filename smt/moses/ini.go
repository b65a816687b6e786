package moses

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// maxLines bounds a config together with its weight file.
const maxLines = 100_000

// A line is the words of a line of a config, with its place.
type line struct {
	words  []string
	file   string
	number int
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.file, l.number, fmt.Errorf(format, args...))
}

// A section is a line such as "[feature]" with those below it.
type section struct {
	line
	name  string
	lines []line
}

func (s *section) value() string {
	var words []string
	for _, l := range s.lines {
		words = append(words, l.words...)
	}
	return strings.Join(words, " ")
}

// ReadConfig reads a moses.ini. Relative paths in it start at its folder. The error names every
// feature and option that Tandem lacks.
func ReadConfig(path string) (*Config, error) {
	lines, ours, err := readLines(path)
	if err != nil {
		return nil, err
	}
	p := parser{
		DistortionLimit: -1, Indicators: map[string]float32{}, FromTandem: ours,
		dir:     filepath.Dir(path),
		weights: map[string]weight{},
	}
	var sections []*section
	for _, l := range lines {
		if whole := strings.Join(l.words, " "); whole[0] == '[' && whole[len(whole)-1] == ']' {
			sections = append(sections, &section{line: l, name: whole[1 : len(whole)-1]})
		} else if len(sections) == 0 {
			return nil, l.errorf("not a moses.ini: found %.40q before any section such as [feature]", whole)
		} else {
			last := sections[len(sections)-1]
			last.lines = append(last.lines, l)
		}
	}
	var errs []error
	for _, s := range sections {
		errs = append(errs, p.section(s))
	}
	errs = append(errs, p.readFeatures()...)
	if errors.Join(errs...) == nil { // or the weights of a refused feature would be blamed too
		errs = p.readSparseWeights()
		if p.Table.Path == "" || len(p.LanguageModels) == 0 {
			errs = append(errs, fmt.Errorf("%s: [feature] must have a PhraseDictionaryMemory and a KENLM", path))
		}
	}
	const most = 20
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) > most {
		errs = append(errs[:most], fmt.Errorf("and %d more", len(errs)-most))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return &p.Config, nil
}

// readLines returns the lines of a file that are not blank, without their comments, and whether Tandem wrote it.
func readLines(path string) (lines []line, ours bool, err error) {
	file, err := corpus.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	for file.Scan() {
		ours = ours || strings.TrimSpace(file.Text()) == fromTandem
		content, _, _ := strings.Cut(file.Text(), "#")
		if words := strings.Fields(content); len(words) > 0 {
			lines = append(lines, line{words, file.Name(), file.Line()})
		}
		if len(lines) > maxLines {
			return nil, false, fmt.Errorf("%s: more than the limit of %d lines", path, maxLines)
		}
	}
	return lines, ours, file.Err()
}

type parser struct {
	Config
	dir      string
	features []line
	weights  map[string]weight // those that no feature has taken yet

	lengthName string
}

type weight struct {
	line
	values []float32
}

func (p *parser) section(s *section) (err error) {
	long := map[string]string{"dl": "distortion-limit", "s": "stack", "cbp": "cube-pruning-pop-limit", "mbr": "minimum-bayes-risk"}[s.name]
	only := func(values ...string) error {
		if slices.Contains(values, s.value()) {
			return nil
		}
		return s.errorf("Tandem lacks the option [%s] with the value %.40q; it has only %q", s.name, s.value(), values[0])
	}
	switch name := cmp.Or(long, s.name); name {
	case "feature":
		p.features = append(p.features, s.lines...)
	case "weight":
		return p.addWeights(s.lines)
	case "weight-file":
		lines, _, err := readLines(p.resolve(s.value()))
		if err != nil {
			return s.errorf("%w", err)
		}
		return p.addWeights(lines)
	case "distortion-limit":
		if p.DistortionLimit, err = strconv.Atoi(s.value()); err != nil {
			return s.errorf("[%s] is %.40q, which is not a whole number", s.name, s.value())
		}
	case "max-phrase-length":
		if p.MaxPhraseLength, err = strconv.Atoi(s.value()); err != nil || p.MaxPhraseLength < 1 {
			return s.errorf("[%s] is %.40q, which is not a positive whole number", s.name, s.value())
		}
	case "input-factors", "output-factors", "inputtype":
		return only("0")
	case "mapping":
		return only("0 T 0", "T 0")
	case "xml-input":
		return only("pass-through")
	case "factor-delimiter":
		return only("|")
	case "search-algorithm":
		p.Search = append(p.Search, name)
		return only("0", "1")
	case "stack", "cube-pruning-pop-limit", "minimum-bayes-risk", "mbr-size", "mbr-scale":
		p.Search = append(p.Search, name)
	case "threads", "th", "verbose", "v", "use-persistent-cache", "persistent-cache-size", "cpu-affinity-offset",
		"cpu-affinity-increment", "minphr-memory", "minlexr-memory": // these change no translation
	case "ttable-file", "lmodel-file", "distortion-file":
		return s.errorf("[%s] is of Moses 1.0 or older: convert the file with Moses's convert-moses-ini-to-v2.perl", s.name)
	default:
		return s.errorf("Tandem lacks the option [%.60s]", s.name)
	}
	return nil
}

// addWeights reads lines of a name, with or without "=", and numbers.
func (p *parser) addWeights(lines []line) error {
	for _, l := range lines {
		name, w := strings.TrimSuffix(l.words[0], "="), weight{line: l}
		if first, repeated := p.weights[name]; repeated {
			return l.errorf("%.60s already has a weight at %s:%d", name, first.file, first.number)
		}
		for _, word := range l.words[1:] {
			value, err := strconv.ParseFloat(word, 32)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return l.errorf("the weight %.40q of %.60s is not a finite number", word, name)
			}
			w.values = append(w.values, float32(value))
		}
		if len(w.values) == 0 {
			return l.errorf("expected a name, a space and weights, as in \"LM0= 0.5\", but found %.60q", l.words[0])
		}
		p.weights[name] = w
	}
	return nil
}

func (p *parser) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
}
