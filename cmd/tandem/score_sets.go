package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/eval"
)

// setOptions holds the flags for named test sets.
type setOptions struct {
	names, download, origlang, subset string
	echo                              []string
	list, detail                      bool

	cache    datasets.Cache
	segments []origin // those that are scored
}

// origin is what a test set says of a segment.
type origin struct{ language, domain string }

func (s *setOptions) define(f *pflag.FlagSet) {
	f.StringVarP(&s.names, "test-set", "t", "", "`name` of a test set to use in place of reference files; several, with commas, are joined")
	f.BoolVar(&s.list, "list", false, "list the test sets, those of the pair -l, or the fields of the set -t")
	f.StringArrayVar(&s.echo, "echo", nil, "print one or more `fields` of the test set: src, ref, docid… or all")
	f.StringVar(&s.download, "download", "", "fetch the test set of this `name`, for the pair -l or for all, and do nothing else")
	f.StringVar(&s.origlang, "origlang", "", "keep the documents first written in this `language`, or with non-LANGUAGE the others")
	f.StringVar(&s.subset, "subset", "", "keep the documents whose domain matches this `regexp`")
	f.BoolVarP(&s.detail, "detail", "d", false, "add a score for each original language and domain")
}

// open reads one direction of a test set.
func (s *setOptions) open(ctx context.Context, name, pair string) (*datasets.Data, error) {
	source, target, ok := strings.Cut(pair, "-")
	if !ok {
		return nil, usageError{errors.New("a test set needs a language pair, as in -l de-en")}
	}
	set, err := datasets.Find(name, source, target)
	if err != nil {
		return nil, usageError{err}
	}
	return s.cache.Open(ctx, set)
}

// inspect carries out --download, --list or --echo.
func (s *setOptions) inspect(ctx context.Context, stdout io.Writer, pair string) error {
	out := bufio.NewWriter(stdout)
	var err error
	switch {
	case s.download != "":
		err = s.listFields(ctx, io.Discard, s.download, pair)
	case s.list && s.names != "":
		err = s.listFields(ctx, out, s.names, pair)
	case s.list:
		listSets(out, pair)
	case s.names == "":
		err = usageError{errors.New("--echo needs a test set, as in -t wmt17 -l de-en")}
	default:
		for name := range strings.SplitSeq(s.names, ",") {
			if err := s.print(ctx, out, name, pair); err != nil {
				return err
			}
		}
	}
	return errors.Join(err, out.Flush())
}

func listSets(out io.Writer, pair string) {
	source, target, _ := strings.Cut(pair, "-")
	if pair == "" {
		fmt.Fprintln(out, "The available test sets are:")
	} else {
		fmt.Fprintf(out, "The available test sets for %s are:\n", pair)
	}
	for _, entry := range datasets.List() {
		if pairs := entry.Pairs(); pair == "" || slices.Contains(pairs, pair) || slices.Contains(pairs, target+"-"+source) {
			fmt.Fprintf(out, "%-30s: %s\n", entry.Name, entry.About)
		}
	}
}

func (s *setOptions) listFields(ctx context.Context, out io.Writer, name, pair string) error {
	pairs := []string{pair}
	if pair == "" {
		entry, err := datasets.Lookup(name)
		if err != nil {
			return usageError{err}
		}
		pairs = entry.Pairs()
	}
	for _, pair := range pairs {
		data, err := s.open(ctx, name, pair)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %s\n", pair, strings.Join(fieldNames(data), ", "))
	}
	return nil
}

func fieldNames(data *datasets.Data) (names []string) {
	for _, field := range data.Fields {
		names = append(names, field.Name)
	}
	return names
}

func (s *setOptions) print(ctx context.Context, out io.Writer, name, pair string) error {
	data, err := s.open(ctx, name, pair)
	if err != nil {
		return err
	}
	wanted, known := s.echo, fieldNames(data)
	if slices.Equal(wanted, []string{"all"}) {
		wanted = known
	}
	var fields []datasets.Field
	for _, want := range wanted {
		if want == "ref" { // the first by name, which need not be the one that is scored against
			want = slices.Min(slices.DeleteFunc(slices.Clone(known), func(f string) bool { return !strings.HasPrefix(f, "ref") }))
		}
		field, ok := data.Field(want)
		if !ok {
			return usageError{fmt.Errorf("%s has no field %q for %s: want all alone, or some of %s", name, want, pair, strings.Join(known, ", "))}
		}
		fields = append(fields, field)
	}
	texts, keep, err := s.read(name, data, fields)
	for i := range keep {
		if keep[i] {
			row := make([]string, len(texts))
			for f, lines := range texts {
				row[f] = eval.TrimEnd(lines[i])
			}
			fmt.Fprintln(out, strings.Join(row, "\t"))
		}
	}
	return err
}

// read returns the lines of some fields, and which of them --origlang and --subset keep.
func (s *setOptions) read(name string, data *datasets.Data, fields []datasets.Field) (texts [][]string, keep []bool, _ error) {
	domains, err := regexp.Compile(s.subset)
	languageField, hasLanguage := data.Field("origlang")
	domainField, hasDomain := data.Field("domain")
	switch {
	case err != nil:
		return nil, nil, usageError{fmt.Errorf("--subset: %w", err)}
	case !hasLanguage && (s.origlang != "" || s.detail):
		return nil, nil, usageError{fmt.Errorf("%s does not give the original languages that --origlang and --detail need", name)}
	case !hasDomain && s.subset != "":
		return nil, nil, usageError{fmt.Errorf("%s does not give the domains that --subset needs", name)}
	}
	for i, field := range append(slices.Clone(fields), languageField, domainField) {
		lines, err := field.Lines()
		if texts = append(texts, lines); err != nil {
			return nil, nil, err
		} else if field.Name == "" {
			texts[i] = make([]string, len(texts[0]))
		} else if len(lines) != len(texts[0]) {
			return nil, nil, fmt.Errorf("%s has %d lines of %s but %d of %s", name, len(texts[0]), fields[0].Name, len(lines), field.Name)
		}
	}
	language, negated := strings.CutPrefix(s.origlang, "non-")
	for i := range texts[0] {
		from := origin{texts[len(fields)][i], texts[len(fields)+1][i]}
		kept := (s.origlang == "" || (from.language == language) != negated) && domains.MatchString(from.domain)
		if keep = append(keep, kept); kept {
			s.segments = append(s.segments, from)
		}
	}
	return texts[:len(fields)], keep, nil
}

// useTestSets makes the named test sets the source and the references.
func (o *scoreOptions) useTestSets(ctx context.Context) error {
	var joined [][]string
	for name := range strings.SplitSeq(o.sets.names, ",") {
		data, err := o.sets.open(ctx, name, o.languagePair)
		if err != nil {
			return err
		}
		texts, keep, err := o.sets.read(name, data, append([]datasets.Field{data.Source}, data.References...))
		if err != nil {
			return err
		}
		if joined == nil {
			joined = make([][]string, len(texts))
		} else if len(joined) != len(texts) {
			return usageError{fmt.Errorf("the test sets %s differ in their numbers of references", o.sets.names)}
		}
		for i, lines := range texts {
			joined[i] = append(joined[i], lines...)
		}
		o.files.Keep = append(o.files.Keep, keep...)
	}
	if len(o.sets.segments) == 0 {
		return fmt.Errorf("%s has no line with origlang %q and subset %q", o.sets.names, o.sets.origlang, o.sets.subset)
	}
	o.files.Source = "the source of " + o.sets.names
	o.files.Given = map[string][]string{o.files.Source: joined[0]}
	for i, lines := range joined[1:] {
		name := fmt.Sprintf("reference %d of %s", i+1, o.sets.names)
		o.files.References, o.files.Given[name] = append(o.files.References, name), lines
	}
	return nil
}

// printDetail scores the first system on the segments of each original language, and of each domain in it.
func (s *setOptions) printDetail(out io.Writer, metrics []eval.Metric, tables [][]*eval.Table, decimals int) {
	var groups []origin
	for _, from := range s.segments {
		groups = append(groups, origin{language: from.language}, from)
	}
	slices.SortFunc(groups, func(a, b origin) int { return strings.Compare(a.language+" "+a.domain, b.language+" "+b.domain) })
	groups = slices.Compact(groups)
	labels, labelWidth, nameWidth := make([]string, len(groups)), 0, 0
	for i, group := range groups {
		if labels[i] = "origlang=" + group.language + " domain=" + group.domain; group.domain == "" {
			labels[i] += "ALL"
		}
		labelWidth = max(labelWidth, len(labels[i])+1)
	}
	for _, metric := range metrics {
		nameWidth = max(nameWidth, len(metric.Info().Name))
	}
	for i, group := range groups {
		for m, metric := range metrics {
			sum, lines := tables[m][0].SumOf(func(i int) bool { return group == s.segments[i] || group == origin{language: s.segments[i].language} })
			fmt.Fprintf(out, "%-*s: sentences=%-6d %-*s = %.*f\n", labelWidth, labels[i], lines, nameWidth, metric.Info().Name, decimals, metric.Score(sum))
		}
	}
}
