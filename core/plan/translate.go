package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/protocol"
)

// The options by which an engine samples.
const (
	sampleKey     = protocol.DecodePrefix + "sample"
	sampleSeedKey = protocol.DecodePrefix + protocol.SeedKey
)

const maxSamples = 100

var translateKeys = config.Schema{"system": config.Text, "decode": config.Subtable, "pair_with": language,
	"samples": {Want: fmt.Sprintf("a number from 1 to %d", maxSamples), Accepts: func(v any) bool { n, _ := v.(int64); return n >= 1 && n <= maxSamples }}}

// translate derives a corpus from a system's translation of one side. Its first side is one that it had, and its second the translation.
func (b *builder) translate(v *config.Variant, from *dataset) (*dataset, error) {
	table := v.Sub("translate")
	choice, _ := v.Link(config.System, table.Text("system"))
	selection, err := b.translator(choice, table, "system")
	if err != nil {
		return nil, err
	}
	languages := selection.Candidates[0].Languages()
	source, err := from.matching([]string{languages.Source})
	if err != nil {
		return nil, table.Errorf("system", "%s translates %s, but the corpus %v", choice, languages.Source, err)
	}
	kept := source
	if code := table.Text("pair_with"); code != "" {
		if kept, err = from.matching([]string{code}); err != nil {
			return nil, table.Errorf("pair_with", "the corpus %v", err)
		}
	}
	d := &dataset{languages: []string{kept.languages[0], languages.Target}, sides: []Artifact{kept.sides[0], {}}, lines: from.lines}
	if !table.Has("samples") {
		d.sides[1], err = b.translation(v, selection, source.sides[0], 0)
		return d, err
	}
	samples := make([]Artifact, table.Int("samples"))
	for i := range samples {
		if samples[i], err = b.translation(v, selection, source.sides[0], i); err != nil {
			return nil, err
		}
	}
	inputs := map[string]input{"kept": {path: kept.sides[0]}, "samples": {references: samples}}
	if original, err := from.matching([]string{languages.Target}); err == nil {
		inputs[otherInput] = input{path: original.sides[0]}
	}
	return d.madeBy(b.hostStep(fmt.Sprintf("%s: pair the samples", v), "pair samples", nil, inputs, pairSamples)), nil
}

// translation plans the translation of a text by the winner of a selection. Each round draws other samples.
func (b *builder) translation(v *config.Variant, selection *Selection, source Artifact, round int) (Artifact, error) {
	uses := make([]*use, len(selection.Candidates))
	searches := map[string]bool{}
	for i, candidate := range selection.Candidates {
		u, err := b.search(v, candidate, round)
		if err != nil {
			return Artifact{}, err
		}
		plan, err := b.ask(u)
		if err != nil {
			return Artifact{}, err
		}
		uses[i], searches[fmt.Sprint(u.Name, plan.Decode, len(u.linked)*i)] = u, true
	}
	name := fmt.Sprintf("%s: translate with %s", v, selection.Choice)
	if v.Int("translate.samples") > 1 {
		name += fmt.Sprintf(", sample %d", round+1)
	}
	if len(searches) == 1 { // the candidates search alike, so only the winner has to translate
		return b.decode(name, uses[0], selection.Model, source)
	}
	outputs := make([]Artifact, len(uses))
	for i, u := range uses {
		var err error
		if outputs[i], err = b.decode(name, u, selection.Candidates[i].Model, source); err != nil {
			return Artifact{}, err
		}
	}
	return b.choose(fmt.Sprintf("%s: select", v), selection.Scores, outputs), nil
}

// search returns the use of a system's engine with a corpus's translate.decode options. Samples follow the corpus's seed.
func (b *builder) search(v *config.Variant, s *System, round int) (_ *use, err error) {
	u, table := *s.use, v.Sub("translate")
	own := table.Without("system", "pair_with", "samples").Flat()
	given := maps.Clone(u.options)
	maps.Copy(given, own)
	u.table, u.given = table.With(given), slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(u.given), maps.Keys(own)))))
	if u.options, err = u.resolve(u.table, nil); err != nil {
		return nil, err
	}
	first, seeded := u.options[sampleSeedKey].(int64)
	if seeded && u.options[sampleKey] != any(int64(0)) {
		if own[sampleSeedKey] == nil && !s.Variant.Has(sampleSeedKey) {
			first = seed(v)
		}
		u.options[sampleSeedKey] = first + int64(round)<<32
	} else if round > 0 {
		return nil, table.Errorf("samples", "every translation would be the same; %s must sample, as a neural system does with translate.decode.sample = 10", s.Variant.Item.Name)
	}
	return &u, b.linkFiles(&u)
}

// pairSamples pairs each kept line with its samples, less those that are blank, repeated or the corpus's own sentence.
func pairSamples(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
	paths := []string{task.Inputs["kept"].Path}
	if original, ok := task.Inputs[otherInput]; ok {
		paths = append(paths, original.Path)
	}
	firstSample := len(paths)
	var readers []*corpus.Reader
	for _, path := range append(paths, task.Inputs["samples"].References...) {
		reader, err := corpus.Open(path)
		if err != nil {
			return err
		}
		defer reader.Close()
		readers = append(readers, reader)
	}
	var writers [2]*corpus.Writer
	for i := range writers {
		var err error
		if writers[i], err = corpus.Create(filepath.Join(task.Dir, column(i))); err != nil {
			return err
		}
		defer writers[i].Close()
	}
	for seen := []string{""}; readers[0].Scan(); seen = seen[:1] {
		for i := 1; i < len(readers); i++ {
			if !readers[i].Scan() {
				return cmp.Or(readers[i].Err(), fmt.Errorf("%s is cut short", readers[i].Name()))
			}
			text := strings.Join(strings.Fields(readers[i].Text()), " ")
			if i >= firstSample && !slices.Contains(seen, text) {
				if err := cmp.Or(writers[0].WriteLine(readers[0].Text()), writers[1].WriteLine(readers[i].Text()), ctx.Err()); err != nil {
					return err
				}
			}
			seen = append(seen, text)
		}
	}
	if err := cmp.Or(readers[0].Err(), writers[0].Commit(), writers[1].Commit()); err != nil {
		return err
	}
	return notEmpty(filepath.Join(task.Dir, column(0)), "every sample is blank or the corpus's own sentence")
}
