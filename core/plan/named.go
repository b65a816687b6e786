package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/synthetic"
)

const syntheticFamily = "synthetic/"

// named reads dataset = "…": the sides, then any further references. Nothing is downloaded until the texts are read.
func (b *builder) named(v *config.Variant, codes []string) (texts []*text, _ error) {
	name := v.Text("dataset")
	if strings.HasPrefix(name, syntheticFamily) {
		return generated(v, codes)
	} else if len(codes) != 2 {
		return nil, v.Errorf("dataset", "needs two languages; to keep one side, derive a corpus with from and languages")
	}
	set, err := datasets.Find(name, codes[0], codes[1])
	if _, unknown := errors.AsType[datasets.UnknownError](err); unknown {
		known := []string{syntheticFamily + "train"}
		for _, entry := range datasets.List() {
			known = append(known, entry.Name)
		}
		err = fmt.Errorf("%w%s", err, config.Suggest(name, known))
	}
	if err != nil {
		return nil, v.Errorf("dataset", "%v", err)
	}
	unfetched := b.options.DryRun && !b.options.Datasets.Holds(set)
	if label := fmt.Sprintf("%s (%s)", name, strings.Join(codes, "-")); unfetched && !slices.Contains(b.plan.Unfetched, label) {
		b.plan.Unfetched = append(b.plan.Unfetched, label)
	}
	open := sync.OnceValues(func() (*datasets.Data, error) { return b.options.Datasets.Open(b.ctx, set) })
	for i := range 1 + set.References() {
		label := fmt.Sprintf("the %s side of %s (%s)", codes[min(i, 1)], name, strings.Join(codes, "-"))
		texts = append(texts, &text{id: fmt.Sprint("dataset ", i, label), name: label, unfetched: unfetched, lines: func(emit func([]byte) error) error {
			data, err := open()
			if err != nil {
				return err
			}
			if i == 0 {
				return data.Source.Each(emit)
			} else if i > len(data.References) {
				return fmt.Errorf("%s has %d of its %d references", name, len(data.References), set.References())
			}
			return data.References[i-1].Each(emit)
		}})
	}
	return texts, nil
}

// generated reads a set of the synthetic sample.
func generated(v *config.Variant, codes []string) ([]*text, error) {
	name := strings.TrimPrefix(v.Text("dataset"), syntheticFamily)
	if !slices.Contains(synthetic.Names(), name) {
		return nil, v.Errorf("dataset", "unknown dataset %q; there are %s%s", v.Text("dataset"), syntheticFamily, strings.Join(synthetic.Names(), ", "+syntheticFamily))
	}
	generate := sync.OnceValues(func() ([]corpus.Pair, error) { return synthetic.Generate(name) })
	var sides []*text
	for i, code := range codes {
		if code != synthetic.SourceLang && code != synthetic.TargetLang || slices.Index(codes, code) < i {
			return nil, v.Errorf("dataset", "%s%s has %s and %s, not %s", syntheticFamily, name, synthetic.SourceLang, synthetic.TargetLang, strings.Join(codes, " and "))
		}
		id := syntheticFamily + name + "." + code
		sides = append(sides, &text{id: "dataset " + id, name: id, lines: func(emit func([]byte) error) error {
			pairs, err := generate()
			for i := 0; i < len(pairs) && err == nil; i++ {
				if code == synthetic.SourceLang {
					err = emit([]byte(pairs[i].Source))
				} else {
					err = emit([]byte(pairs[i].Target))
				}
			}
			return err
		}})
	}
	return sides, nil
}
