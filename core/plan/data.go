package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// dataset is a corpus: a text for each of one or two languages.
type dataset struct {
	languages  []string
	sides      []Artifact
	references []Artifact // further versions of the last side
	lines      func() int // valid once the texts are read; nil if only running a plugin can tell
	labels     Artifact   // of a noisy corpus, for the report alone
}

// Export is a corpus that is to be published.
type Export struct {
	Variant *config.Variant
	Files   []ExportedFile
}

// ExportedFile is one side of a corpus.
type ExportedFile struct {
	Name string // such as "corpus.de"
	Text Artifact
}

var (
	origins    = []string{"prefix", "files", "file", "dataset", "from"}
	operations = []string{"noise", "filter", "head", "skip", "sample", "split", "translate", "copy"}
	boolean    = config.Type{Want: "true or false", Accepts: func(v any) bool { _, ok := v.(bool); return ok }}
	columns    = config.Type{Want: "a column's name or its number, counted from 1, for each language", Accepts: func(v any) bool {
		list, isList := v.([]any)
		if !isList {
			list = []any{v}
		}
		return !slices.ContainsFunc(list, func(c any) bool { return !config.Text.Accepts(c) && !config.Natural.Accepts(c) })
	}}
	kindOrTable = config.Type{Want: "a name, or a table with a kind", Accepts: func(v any) bool { return config.Expanded(v) != nil }}

	dataKeys = config.Schema{
		"prefix": config.Text, "files": config.Texts, "file": config.Text, "dataset": config.Text, "from": config.Texts,
		"references": config.Texts, "format": config.Text, "columns": columns, "header": boolean, "export": boolean,
		"languages": config.Texts, "source": language, "target": language, "seed": config.Natural,
		"noise": config.Subtable, "filter": kindOrTable, "translate": config.Subtable,
		"copy": language, "swap": boolean, "without": config.Texts, "tag": oneLine, "tag_language": language, "repeat": repetition,
		"head": amount, "skip": amount, "sample": amount, "split": config.Subtable, "sweep": config.Any,
	}
)

func (b *builder) linkData(table config.Table) ([]config.Ref, error) {
	if err := checkData(table); err != nil {
		return nil, err
	}
	var refs []config.Ref
	for _, key := range []string{"from", "without", "repeat"} {
		refs = append(refs, mentions(table, "", key, config.Data)...)
	}
	for _, kind := range []protocol.Kind{protocol.Noise, protocol.Filter} {
		if table.Has(string(kind)) {
			component, options, err := b.rewriter(table, kind)
			if err != nil {
				return nil, err
			}
			refs = append(refs, component.references(options, string(kind)+".")...)
		}
	}
	if table.Has("translate") {
		if err := table.Sub("translate").Check(translateKeys); err != nil {
			return nil, err
		} else if !table.Has("translate.system") {
			return nil, table.Errorf("translate", "needs system, the name of a system")
		}
		refs = append(refs, mentions(table, "", "translate.system", config.System)...)
	}
	return refs, nil
}

// checkData checks a corpus's keys, alone and together.
func checkData(table config.Table) error {
	if err := table.Check(dataKeys); err != nil {
		return err
	}
	present := func(keys []string) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !table.Has(key) })
	}
	origin, operation := present(origins), present(operations)
	switch {
	case len(origin) > 1:
		return table.Errorf(origin[1], "a corpus has one origin, and this one has %s too", origin[0])
	case len(operation) > 0 && !table.Has("from"):
		return table.Errorf(operation[0], "needs from, the corpus to start from; declare the files as a corpus of their own")
	case len(origin) == 0 && len(table.List("references")) == 0:
		return table.Errorf("", "needs one of %s, references", strings.Join(origins, ", "))
	case len(origin) == 1 && len(table.List(origin[0])) == 0:
		return table.Errorf(origin[0], "the list is empty")
	case len(operation) > 1:
		return table.Errorf(operation[1], "a corpus takes one operation, and this one has %s too; chain two corpora with from", operation[0])
	case table.Has("tag_language") && !table.Has("tag"):
		return table.Errorf("tag_language", "has no effect without tag")
	case table.Has("from") && table.Has("references"):
		return table.Errorf("references", "a derived corpus cannot add references")
	}
	if keys := present([]string{"format", "columns", "header"}); len(keys) > 0 && !table.Has("file") {
		return table.Errorf(keys[0], "applies only to a corpus given by file")
	}
	return nil
}

// languages returns those that a corpus declares or inherits, if any.
func languages(table config.Table) ([]string, error) {
	if !table.Has("languages") {
		if table.Has("source") && table.Has("target") {
			return []string{table.Text("source"), table.Text("target")}, nil
		} else if table.Has("source") || table.Has("target") || !table.Has("from") {
			return nil, table.Errorf("", "needs languages, or source and target here or at the top of the file")
		}
		return nil, nil
	}
	codes := table.Texts("languages")
	if table.Has("source") || table.Has("target") {
		return nil, table.Errorf("languages", "give either languages, or source and target")
	} else if len(codes) == 0 || len(codes) > 2 || !language.Accepts(codes[0]) || !language.Accepts(codes[len(codes)-1]) {
		return nil, table.Errorf("languages", `want one or two language codes, such as ["de", "en"]`)
	}
	return codes, nil
}

func (b *builder) addData(v *config.Variant) error {
	parts, err := b.parts(v)
	if err != nil || v.Get("export") != true {
		return err
	}
	export := &Export{Variant: v}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		d, name := parts[part], part
		if part == "" {
			name = "corpus"
		}
		for i, side := range d.sides {
			suffix := d.languages[i]
			if i > 0 && suffix == d.languages[0] {
				suffix = "2." + suffix
			}
			export.Files = append(export.Files, ExportedFile{name + "." + suffix, side})
		}
		for i, reference := range d.references {
			export.Files = append(export.Files, ExportedFile{fmt.Sprintf("%s.ref%d.%s", name, i+2, d.languages[len(d.sides)-1]), reference})
		}
	}
	b.plan.Exports = append(b.plan.Exports, export)
	return nil
}

// parts returns a variant's corpus under the empty name, or the parts of its split.
func (b *builder) parts(v *config.Variant) (map[string]*dataset, error) {
	if parts := b.corpora[v]; parts != nil {
		return parts, nil
	}
	codes, err := languages(v.Table)
	if err != nil {
		return nil, err
	}
	var d *dataset
	var parts map[string]*dataset
	if v.Has("from") {
		d, err = b.concatenate(v, v.Table, "from", codes)
	} else {
		d, err = b.read(v, codes)
	}
	switch {
	case err != nil:
	case v.Has("split"):
		parts, err = b.split(v, d)
	case v.Has("skip"):
		d = b.subset(v, "skip", d)
	case v.Has("copy"):
		d, err = copied(v, d)
	case v.Has("head"):
		d = b.subset(v, "head", d)
	case v.Has("sample"):
		d = b.subset(v, "sample", d)
	case v.Has("noise"):
		d, err = b.noise(v, d)
	case v.Has("filter"):
		d, err = b.filter(v, d)
	case v.Has("translate"):
		d, err = b.translate(v, d)
	}
	if parts == nil {
		parts = map[string]*dataset{"": d}
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if err == nil {
			parts[name], err = b.reshape(v, parts[name])
		}
	}
	b.corpora[v] = parts
	return parts, err
}

// dataset returns the corpus that a variant's table names under key.
func (b *builder) dataset(v *config.Variant, table config.Table, key, name string) (*dataset, error) {
	choice, part := v.Link(config.Data, name)
	parts, err := b.parts(choice.Candidates[0])
	if err != nil || parts[part] != nil {
		return parts[part], err
	} else if parts[""] != nil {
		return nil, table.Errorf(key, "there is no [data.%s], and %s is not split", name, choice.Item)
	}
	var names []string
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		names = append(names, choice.Item.Name+"."+part)
	}
	return nil, table.Errorf(key, "%s is split; name one of %s", choice.Item, strings.Join(names, ", "))
}

// matching returns the sides in the given languages, in that order.
func (d *dataset) matching(codes []string) (*dataset, error) {
	m := &dataset{languages: codes, lines: d.lines, labels: d.labels}
	left := slices.Clone(d.languages)
	for _, code := range codes {
		i := slices.Index(left, code)
		if i < 0 && slices.Contains(d.languages, code) {
			return nil, fmt.Errorf("has %s but no second %s side", strings.Join(d.languages, " and "), code)
		} else if i < 0 {
			return nil, fmt.Errorf("has %s but no %s side", strings.Join(d.languages, " and "), code)
		}
		left[i], m.sides, m.references = "", append(m.sides, d.sides[i]), nil
		if i == len(left)-1 {
			m.references = d.references
		}
	}
	return m, nil
}

// facing returns the corpus as an input, with any language that it shares with a task on the task's side for it.
func (d *dataset) facing(task protocol.Languages) input {
	codes, sides := append(slices.Clone(d.languages), ""), append(slices.Clone(d.sides), Artifact{})
	if codes[0] != task.Source && codes[1] != task.Target && (codes[0] == task.Target || codes[1] == task.Source) {
		return input{source: sides[1], target: sides[0], languages: protocol.Languages{Source: codes[1], Target: codes[0]}}
	}
	in := input{source: sides[0], target: sides[1], languages: protocol.Languages{Source: codes[0], Target: codes[1]}}
	if len(d.sides) == 2 {
		in.references = d.references
	}
	return in
}
