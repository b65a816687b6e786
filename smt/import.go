package smt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/decoder"
	"github.com/tandem-mt/tandem/smt/moses"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// Undetermined is the code of a language that was not named. It gets the general tokeniser.
const Undetermined = "und"

// ImportMoses converts the system that a moses.ini describes into the model folder out, and returns its
// languages. Any that is not given is the one that [ExportMoses] noted, or else [Undetermined].
func ImportMoses(ctx context.Context, out, ini string, languages Languages, run Run) (Languages, error) {
	config, err := moses.ReadConfig(ini)
	if err != nil {
		return languages, err
	}
	s, err := importSettings(ini, config, languages, run)
	if err != nil {
		return languages, err
	}
	// The n-gram models go first: they are often binary, and the tables take far longer.
	unescaped, err := importNGrams(ctx, out, config)
	if err != nil {
		return languages, err
	}
	s.Unescaped = s.Unescaped || unescaped // an export has escapes in any case
	err = writeFile(filepath.Join(out, tableFile), func(w io.Writer) error { return moses.ConvertTables(ctx, w, config, run.TempDir, run.Threads) })
	if err != nil {
		return languages, err
	}
	if config.FromTandem {
		err = copyFiles(out, s.textFiles(filepath.Dir(ini)))
	} else if casers, failure := learnCasing(filepath.Join(out, tableFile)); failure != nil {
		err = failure
	} else {
		err = casers[0].Save(filepath.Join(out, truecaserFile))
	}
	if err != nil {
		return languages, err
	}
	m, err := openTable(s, out, out)
	if err != nil {
		return languages, err
	}
	defer m.Close()
	if err := m.importFeatures(ctx, out, config); err != nil {
		return languages, err
	}
	return s.Languages, m.save(out)
}

func importSettings(ini string, config *moses.Config, languages Languages, run Run) (s settings, err error) {
	s = settings{Languages: Languages{Undetermined, Undetermined}, Capitalize: true, Limits: &limits{Walls: "none"}}
	if config.FromTandem {
		if s, err = readSettings(filepath.Dir(ini)); err != nil {
			return s, fmt.Errorf("%s: its first line asks for Tandem's settings; without that line none are read: %w", ini, err)
		}
	}
	s.Languages = Languages{cmp.Or(languages.Source, s.Languages.Source), cmp.Or(languages.Target, s.Languages.Target)}
	const mostJump, mostOptions = decoder.MaxDistortion, 10000 // as in SearchOptions
	if config.DistortionLimit < 0 || config.DistortionLimit > mostJump {
		return s, fmt.Errorf("%s: Tandem lacks a [distortion-limit] that is absent, negative or above %d: set it from 0 to %[2]d", ini, mostJump)
	}
	s.Limits = &limits{config.DistortionLimit, min(cmp.Or(config.TableLimit, mostOptions), mostOptions), s.Limits.orDefault().Walls}
	if s.Limits.TableLimit != config.TableLimit {
		run.logger().Warn("table-limit is lowered to the most that Tandem has", "table_limit", mostOptions)
	}
	if len(config.Search) > 0 {
		run.logger().Warn("these settings are no part of a model: give them when translating", "sections", strings.Join(slices.Compact(config.Search), " "))
	}
	return s, nil
}

// importFeatures gives a model that has its table and its n-gram files all features and weights.
func (m *Model) importFeatures(ctx context.Context, out string, c *moses.Config) (err error) {
	add := func(spec featureSpec, from moses.Feature) {
		if spec.Label = from.Name; err == nil {
			err = m.add(ctx, spec, filepath.Join(out, spec.File))
		}
		if err == nil {
			copy(m.weights[m.features[len(m.features)-1].first:], from.Weights)
		}
	}
	add(featureSpec{Kind: translationKind}, c.Table)
	for i, r := range c.Reorderings {
		r.Weights = r.Type.Spread(nil, r.Weights)
		add(featureSpec{Kind: reorderingKind, Index: i}, r.Feature)
	}
	for i, f := range []*moses.Feature{c.WordPenalty, c.PhrasePenalty, c.Distortion} {
		if f != nil {
			add(featureSpec{Kind: [...]string{wordPenaltyKind, phrasePenaltyKind, distortionKind}[i]}, *f)
		}
	}
	if c.OSM != nil {
		add(featureSpec{Kind: operationsKind, File: operationsFile, NoSupport: len(c.OSM.Weights) == 1}, *c.OSM)
	}
	for i, f := range c.LanguageModels {
		add(languageModelSpec(i), f)
	}
	sparse := maps.Clone(c.Indicators)
	if len(m.table.Domains) > 0 {
		add(featureSpec{Kind: domainKind}, moses.Feature{})
	}
	if c.PhraseLength != nil {
		longest := 0
		for name, weight := range c.PhraseLength {
			sparse["pl_"+name] = weight
			for digits := range strings.SplitSeq(strings.TrimLeft(name, "st"), ",") {
				n, _ := strconv.Atoi(digits)
				longest = max(longest, min(n, phrase.MaxLength-1))
			}
		}
		add(featureSpec{Kind: phraseLengthKind, MaxLength: longest + 1}, moses.Feature{}) // longer phrases count for nothing
	}
	for i, term := range m.terms {
		if term.Sparse {
			m.weights[i] = sparse[term.Name]
		}
		if max(m.weights[i], -m.weights[i]) > maxWeight {
			err = cmp.Or(err, fmt.Errorf("the weight of %q is %g, beyond the limit of ±%g", term.Name, m.weights[i], maxWeight))
		}
	}
	return err
}

// importNGrams converts the n-gram models, and reports whether their words mostly lack Moses's escapes.
func importNGrams(ctx context.Context, out string, c *moses.Config) (unescaped bool, err error) {
	bare := 0 // words with characters that lack their escapes, less those with escapes
	respell := func(word string) string {
		plain := text.Unescape(word)
		if plain != word {
			bare--
		} else if text.Escape(word) != word {
			bare++
		}
		return plain
	}
	for i, f := range c.LanguageModels {
		if err := convertNGrams(ctx, filepath.Join(out, languageModelSpec(i).File), f.Path, respell); err != nil {
			return false, err
		}
	}
	if c.OSM != nil {
		err = convertNGrams(ctx, filepath.Join(out, operationsFile), c.OSM.Path, respell)
	}
	return bare > 0, err
}

func convertNGrams(ctx context.Context, to, from string, respell func(string) string) error {
	model, err := lm.Open(ctx, from)
	if err != nil {
		return err
	}
	defer model.Close()
	if err := model.Verify(); err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	plain, err := model.Respell(respell)
	if err != nil {
		return err
	}
	return saveNGrams(to, plain)
}
