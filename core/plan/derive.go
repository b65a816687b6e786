package plan

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// restPart is the part of a split that holds the lines which no other part took.
const restPart = "rest"

var amount = config.Type{Want: "a number of lines, or a share above 0.0 and up to 1.0", Accepts: func(v any) bool {
	lines, _ := v.(int64)
	share, _ := v.(float64)
	return lines > 0 || share > 0 && share <= 1
}}

// count turns an amount into a number of lines.
func count(amount any, total int) int {
	if share, ok := amount.(float64); ok {
		return max(1, int(math.Round(share*float64(total))))
	}
	return int(min(amount.(int64), math.MaxInt32))
}

// hostStep adds a step that needs no plugin.
func (b *builder) hostStep(name, operation string, options protocol.Values, inputs map[string]input,
	run func(context.Context, protocol.Task, protocol.Monitor) error,
) *Step {
	return b.add(&Step{Name: name, Resources: protocol.Resources{Threads: 1}, inputs: inputs, run: run,
		recipe: recipe{Plugin: b.catalog.host, Operation: operation, Options: options}})
}

// A host step on corpora has an input for each column, a side or a reference, and writes a file of the same name.
func column(i int) string { return fmt.Sprintf("%d.txt", i) }

func (d *dataset) columns() []Artifact { return slices.Concat(d.sides, d.references) }

// madeBy returns a corpus of d's shape whose columns a step writes.
func (d *dataset) madeBy(step *Step) *dataset {
	columns := d.columns()
	for i := range columns {
		columns[i] = Artifact{step: step, file: column(i)}
	}
	return &dataset{languages: d.languages, sides: columns[:len(d.sides)], references: columns[len(d.sides):]}
}

// concatenate joins the corpora that a table names under key. It keeps the sides in the given
// languages, by default those of the first corpus, and as many references as every corpus has.
func (b *builder) concatenate(v *config.Variant, table config.Table, key string, codes []string) (*dataset, error) {
	pieces, err := b.pieces(v, table, key, codes)
	if err != nil {
		return nil, err
	}
	return b.join(fmt.Sprintf("%s: join %s", v, strings.Join(table.Texts(key), ", ")), pieces), nil
}

// pieces returns what concatenate joins.
func (b *builder) pieces(v *config.Variant, table config.Table, key string, codes []string) (pieces []*dataset, _ error) {
	for _, name := range table.Texts(key) {
		d, err := b.dataset(v, table, key, name)
		if err != nil {
			return nil, err
		}
		if codes == nil {
			codes = d.languages
		}
		if d, err = d.matching(codes); err != nil {
			return nil, table.Errorf(key, "%q %v", name, err)
		}
		pieces = append(pieces, d)
	}
	return pieces, nil
}

func (b *builder) join(name string, pieces []*dataset) *dataset {
	if len(pieces) == 1 {
		return pieces[0]
	}
	shape := slices.MinFunc(pieces, func(a, b *dataset) int { return len(a.references) - len(b.references) })
	inputs := map[string]input{}
	for i := range shape.columns() {
		var in input
		for _, piece := range pieces {
			in.references = append(in.references, piece.columns()[i])
		}
		inputs[column(i)] = in
	}
	joined := shape.madeBy(b.hostStep(name, "concatenate", nil, inputs, concatenate))
	if !slices.ContainsFunc(pieces, func(d *dataset) bool { return d.lines == nil }) {
		joined.lines = sync.OnceValue(func() (total int) {
			for _, piece := range pieces {
				total += piece.lines()
			}
			return min(total, math.MaxInt32)
		})
	}
	return joined
}

func concatenate(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
	for name, in := range task.Inputs {
		err := writeFile(filepath.Join(task.Dir, name), func(out io.Writer) error {
			for _, path := range in.References {
				if _, err := copyLines(ctx, out, fileLines(path)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// excerpt is a range of a corpus's lines, in their own order or in a seeded random one. The lines
// that it keeps stay in their own order. With one seed, ranges that start at 0 contain each other,
// and ranges that do not overlap share no line.
type excerpt struct {
	shuffled bool
	seed     int64
	skip     []any // the amounts before the range
	take     any   // an amount; nil for all that is left
}

func (e excerpt) bounds(total int) (start, end int, err error) {
	for _, amount := range e.skip {
		start += count(amount, total)
	}
	if end = total; e.take != nil {
		end = start + count(e.take, total)
	}
	if !e.shuffled {
		end = min(end, total) // a head is all of a shorter corpus
	}
	if end > total || start >= total {
		err = fmt.Errorf("the corpus has only %d lines", total)
	}
	return start, end, err
}

func (b *builder) excerpt(v *config.Variant, name string, from *dataset, e excerpt) *dataset {
	// Format tells 1 line from the share 1.0, which JSON does not.
	options := protocol.Values{"shuffled": e.shuffled, "seed": e.seed, "skip": protocol.Format(e.skip), "take": protocol.Format(e.take)}
	d := from.madeBy(b.hostStep(fmt.Sprintf("%s: %s", v, name), "excerpt", options, from.inputs(), e.run))
	if from.lines != nil {
		d.lines = sync.OnceValue(func() int {
			start, end, _ := e.bounds(from.lines())
			return max(0, end-start)
		})
	}
	return d
}

func (e excerpt) run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	total, err := copyLines(ctx, io.Discard, fileLines(task.Inputs[column(0)].Path))
	if err != nil {
		return err
	}
	start, end, err := e.bounds(total)
	if err != nil {
		return err
	}
	if !e.shuffled && e.take != nil && count(e.take, total) > total {
		monitor.Log.Warn("the corpus is shorter than its head, and is kept whole", "lines", total)
	}
	rank := func(line int) int { return line }
	if e.shuffled {
		ranks := rand.New(rand.NewPCG(uint64(e.seed), 0)).Perm(total)
		rank = func(line int) int { return ranks[line] }
	}
	return writeColumns(ctx, task, func(text lines) lines {
		return only(text, func(line int) bool { return start <= rank(line) && rank(line) < end })
	})
}

// subset plans a head, a skip or a sample.
func (b *builder) subset(v *config.Variant, key string, from *dataset) *dataset {
	e := excerpt{take: v.Get(key)}
	switch key {
	case "sample":
		e.shuffled, e.seed = true, seed(v)
	case "skip":
		e = excerpt{skip: []any{e.take}}
	}
	b.checkSize(v, key, from, e)
	return b.excerpt(v, key, from, e)
}

// split plans the named parts of a split, and the rest.
func (b *builder) split(v *config.Variant, from *dataset) (map[string]*dataset, error) {
	table := v.Sub("split")
	if len(table.Values) == 0 {
		return nil, table.Errorf("", "want parts and their sizes, such as { dev = 1000, test = 0.1 }")
	}
	parts := map[string]*dataset{}
	e := excerpt{shuffled: true, seed: seed(v)}
	for _, name := range table.Keys() {
		if name == restPart || name == "" || strings.Contains(name, ".") {
			return nil, table.Errorf(name, "a part's name has no dot and is not %q, which holds the lines that are left", restPart)
		} else if e.take = table.Values[name]; !amount.Accepts(e.take) {
			return nil, table.Errorf(name, "want %s, not %s", amount.Want, protocol.Format(e.take))
		}
		parts[name] = b.excerpt(v, "split off "+name, from, e)
		e.skip = append(slices.Clip(e.skip), e.take)
	}
	e.take = nil
	b.checkSize(v, "split", from, e)
	parts[restPart] = b.excerpt(v, "split off the rest", from, e)
	return parts, nil
}

// checkSize refuses an excerpt that the corpus is too small for, before any step runs if its size is known by then.
func (b *builder) checkSize(v *config.Variant, key string, from *dataset, e excerpt) {
	if from.lines == nil {
		return
	}
	b.checks = append(b.checks, func() error {
		if _, _, err := e.bounds(from.lines()); err != nil {
			return v.Errorf(key, "asks for too much: %v", err)
		}
		return nil
	})
}
