package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// rewriter finds a corpus's noise or filter, and its options. A reference option may be a table by
// kind, such as noise.with, so that one corpus can sweep kinds that draw on different corpora, or on none.
func (b *builder) rewriter(data config.Table, kind protocol.Kind) (*component, config.Table, error) {
	table := data.Sub(string(kind)).With(config.Expanded(data.Get(string(kind))))
	if kind == protocol.Filter && !table.Has(protocol.KindKey) {
		table = table.Without()
		table.Values[protocol.KindKey] = defaultFilter
	}
	found, err := b.catalog.find(kind, table, "kind")
	if err != nil {
		return nil, table, err
	}
	siblings := b.catalog.components[kind]
	options := table.Without("kind")
	for _, key := range options.Keys() {
		isReference, isCorpus := false, false
		for _, sibling := range siblings {
			option, _ := sibling.Option(key)
			isReference, isCorpus = isReference || option.Type.IsReference(), isCorpus || option.Type == protocol.Corpus
		}
		if !isReference {
			continue
		}
		if err := b.checkNames(options, key); isCorpus && err != nil {
			return nil, table, err
		}
		byKind := options.Sub(key)
		if byKind.Values != nil {
			schema := config.Schema{}
			for name := range siblings {
				schema[name] = config.Texts
			}
			if err := byKind.Check(schema); err != nil {
				return nil, table, err
			}
			options.Values[key] = byKind.Values[found.Name]
		}
		// A noise ignores a pool that it does not draw on. A filter that would ignore a corpus is a mistake.
		if _, takes := found.Option(key); options.Values[key] == nil || !takes && kind == protocol.Noise {
			delete(options.Values, key)
		}
	}
	return found, options, nil
}

// checkNames refuses a reference to a corpus that does not exist, even if no swept kind draws on it.
func (b *builder) checkNames(table config.Table, key string) error {
	if byKind := table.Sub(key); byKind.Values != nil {
		for _, kind := range byKind.Keys() {
			if err := b.checkNames(byKind, kind); err != nil {
				return err
			}
		}
		return nil
	}
	known := b.config.Names(config.Data)
	for _, name := range table.Texts(key) {
		if name != "" && !slices.ContainsFunc(known, func(item string) bool { return name == item || strings.HasPrefix(name, item+".") }) {
			return table.Errorf(key, "there is no [data.%s]%s", name, config.Suggest(name, known))
		}
	}
	return nil
}

// rewriterUse applies a corpus's noise or filter to from, which it gets as the input of the given name.
func (b *builder) rewriterUse(v *config.Variant, kind protocol.Kind, name string, from *dataset, hostKeys ...string) (*use, error) {
	component, table, err := b.rewriter(v.Table, kind)
	if err != nil {
		return nil, err
	} else if len(from.sides) != 2 {
		return nil, table.Errorf("", "needs a corpus with two sides")
	}
	u := &use{component: component, table: table, languages: protocol.Languages{Source: from.languages[0], Target: from.languages[1]}}
	u.inputs = map[string]input{name: {source: from.sides[0], target: from.sides[1], languages: u.languages}}
	if err := u.configure(seed(v), append(hostKeys, protocol.KindKey)...); err != nil {
		return nil, err
	}
	return u, b.linkOptions(v, u)
}

// noise derives a corpus with noisy pairs added.
func (b *builder) noise(v *config.Variant, from *dataset) (*dataset, error) {
	u, err := b.rewriterUse(v, protocol.Noise, protocol.Clean, from)
	if err != nil {
		return nil, err
	}
	step, err := b.apply(u, func(string) string { return fmt.Sprintf("%s: noise", v) }, func(task protocol.Task) error {
		return sameLength(filepath.Join(task.Dir, protocol.SourceFile), filepath.Join(task.Dir, protocol.TargetFile))
	})
	return &dataset{languages: from.languages, labels: Artifact{step: step, file: protocol.LabelsFile},
		sides: []Artifact{{step: step, file: protocol.SourceFile}, {step: step, file: protocol.TargetFile}}}, err
}
