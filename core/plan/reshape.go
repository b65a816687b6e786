package plan

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// maxRepeat bounds the factor by which a corpus is oversampled.
const maxRepeat = 10_000

// otherInput names an input that a host step compares a corpus with, and takes no text from.
const otherInput = "other"

var (
	repetition = config.Type{Want: fmt.Sprintf("a factor from 1 to %d, or the name of a corpus to match in size", maxRepeat), Accepts: func(v any) bool {
		whole, _ := v.(int64)
		factor, _ := v.(float64)
		factor += float64(whole)
		return config.Text.Accepts(v) || factor >= 1 && factor <= maxRepeat
	}}
	oneLine = config.Type{Want: "a string on one line", Accepts: func(v any) bool { s, ok := v.(string); return ok && !strings.ContainsAny(s, "\r\n") }}
)

// inputs returns the columns as the inputs of a host step.
func (d *dataset) inputs() map[string]input {
	inputs := map[string]input{}
	for i, text := range d.columns() {
		inputs[column(i)] = input{path: text}
	}
	return inputs
}

// writeColumns writes each column of a host step's corpus as through gives it.
func writeColumns(ctx context.Context, task protocol.Task, through func(lines) lines) error {
	for i := 0; task.Inputs[column(i)].Path != ""; i++ {
		if err := writeLines(ctx, filepath.Join(task.Dir, column(i)), through(fileLines(task.Inputs[column(i)].Path))); err != nil {
			return err
		}
	}
	return nil
}

// reshape applies the keys that any corpus may have, after its operation.
func (b *builder) reshape(v *config.Variant, d *dataset) (_ *dataset, err error) {
	if v.Get("swap") == true {
		if len(d.sides) != 2 {
			return nil, v.Errorf("swap", "needs a corpus with two sides")
		}
		d = &dataset{languages: []string{d.languages[1], d.languages[0]}, sides: []Artifact{d.sides[1], d.sides[0]}, lines: d.lines, labels: d.labels}
	}
	if len(v.Texts("without")) > 0 {
		d, err = b.without(v, d)
	}
	if err == nil && v.Text("tag") != "" {
		d, err = b.tag(v, d)
	}
	if err == nil && v.Has("repeat") {
		d, err = b.repeat(v, d)
	}
	return d, err
}

// copied pairs a text with itself, as if it were in another language (Currey et al., 2017).
func copied(v *config.Variant, from *dataset) (*dataset, error) {
	code := v.Text("copy")
	i := slices.IndexFunc(from.languages, func(l string) bool { return l != code })
	if len(from.sides) == 1 {
		i = 0
	} else if i < 0 || !slices.Contains(from.languages, code) {
		return nil, v.Errorf("copy", "the corpus has %s; keep the one to copy with languages", strings.Join(from.languages, " and "))
	}
	return &dataset{languages: []string{code, from.languages[i]}, sides: []Artifact{from.sides[i], from.sides[i]}, lines: from.lines}, nil
}

// tag puts a word before each sentence of one side (Kobus et al., 2017; Caswell et al., 2019). Blank lines stay blank.
func (b *builder) tag(v *config.Variant, from *dataset) (*dataset, error) {
	side := 0
	if v.Has("tag_language") {
		if side = slices.Index(from.languages, v.Text("tag_language")); side < 0 {
			return nil, v.Errorf("tag", "the corpus has no %s side to tag; name one of %s with tag_language", v.Text("tag_language"), strings.Join(from.languages, " and "))
		}
	}
	tag := v.Text("tag")
	step := b.hostStep(fmt.Sprintf("%s: tag", v), "tag", protocol.Values{"tag": tag}, map[string]input{column(0): {path: from.sides[side]}},
		func(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
			return writeColumns(ctx, task, func(text lines) lines {
				return func(emit func([]byte) error) error {
					tagged := []byte(tag + " ")
					return text(func(line []byte) error {
						if len(bytes.TrimSpace(line)) == 0 {
							return emit(line)
						}
						tagged = append(tagged[:len(tag)+1], line...)
						return emit(tagged)
					})
				}
			})
		})
	d := *from
	d.sides = slices.Clone(from.sides)
	d.sides[side] = Artifact{step: step, file: column(0)}
	return &d, nil
}

// repeat oversamples a corpus: whole copies, then lines spread evenly over it. It never drops a line.
func (b *builder) repeat(v *config.Variant, from *dataset) (*dataset, error) {
	inputs, matched := from.inputs(), func() int { return 0 }
	factor, _ := v.Number("repeat")
	if name := v.Text("repeat"); name != "" {
		other, err := b.dataset(v, v.Table, "repeat", name)
		if err != nil {
			return nil, err
		}
		inputs[otherInput], factor, matched = input{path: other.sides[0]}, 1, other.lines
	}
	size := func(own, other int) int { return max(int(math.Round(factor*float64(own))), other) }
	d := from.madeBy(b.hostStep(fmt.Sprintf("%s: repeat", v), "repeat", protocol.Values{"factor": factor}, inputs,
		func(ctx context.Context, task protocol.Task, _ protocol.Monitor) error {
			var counts [2]int
			for i, name := range []string{column(0), otherInput} {
				if in, ok := task.Inputs[name]; ok {
					var err error
					if counts[i], err = copyLines(ctx, io.Discard, fileLines(in.Path)); err != nil {
						return err
					}
				}
			}
			return writeColumns(ctx, task, func(text lines) lines { return cycle(text, counts[0], size(counts[0], counts[1])) })
		}))
	if from.lines != nil && matched != nil {
		d.lines = sync.OnceValue(func() int { return size(from.lines(), matched()) })
	}
	return d, nil
}

// cycle gives total lines of a text that has own.
func cycle(text lines, own, total int) lines {
	return func(emit func([]byte) error) (err error) {
		for left := total; left > 0 && own > 0 && err == nil; left -= own {
			take := min(left, own)
			err = only(text, func(line int) bool { return (line+1)*take/own > line*take/own })(emit)
		}
		return err
	}
}

// without drops the pairs that have a side in other corpora, by the rule that finds leakage.
func (b *builder) without(v *config.Variant, from *dataset) (*dataset, error) {
	var others input
	for _, name := range v.Texts("without") {
		other, err := b.dataset(v, v.Table, "without", name)
		if err != nil {
			return nil, err
		}
		others.references = append(others.references, other.columns()...)
	}
	inputs := from.inputs()
	inputs[otherInput] = others
	return from.madeBy(b.hostStep(fmt.Sprintf("%s: leave out %s", v, strings.Join(v.Texts("without"), ", ")), "without", nil, inputs, dropShared)), nil
}

func dropShared(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	var key []byte
	each := func(path string, visit func(line int, hash uint64)) error {
		line := -1
		return fileLines(path)(func(text []byte) error {
			if line, key = line+1, fingerprint(key[:0], text); len(key) > 0 {
				visit(line, xxhash.Sum64(key))
			}
			return ctx.Err()
		})
	}
	met, dropped := map[uint64]struct{}{}, map[int]bool{}
	for _, path := range task.Inputs[otherInput].References {
		if err := each(path, func(_ int, hash uint64) { met[hash] = struct{}{} }); err != nil {
			return err
		}
	}
	for i := range len(task.Inputs) - 1 {
		err := each(task.Inputs[column(i)].Path, func(line int, hash uint64) {
			if _, ok := met[hash]; ok {
				dropped[line] = true
			}
		})
		if err != nil {
			return err
		}
	}
	monitor.Log.Info("left out lines that occur in the other corpora", "lines", len(dropped))
	if err := writeColumns(ctx, task, func(text lines) lines { return only(text, func(line int) bool { return !dropped[line] }) }); err != nil {
		return err
	}
	return notEmpty(filepath.Join(task.Dir, column(0)), "every line occurs in the other corpora")
}
