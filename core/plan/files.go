package plan

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus/wmt"
	"github.com/tandem-mt/tandem/core/protocol"
)

// FilesEngine describes the host's own engine. It has no model: its translations exist already.
func FilesEngine() protocol.Component {
	return protocol.Component{Kind: protocol.Engine, Name: config.FilesEngine, Help: "translations that exist already, which are only scored",
		Options: []protocol.Option{{Key: config.OutputsKey, Type: protocol.String, Help: `the path of each translation, such as "outputs/{name}/{test}.txt"`}}}
}

func (s *System) isFiles() bool { return s.Engine() == config.FilesEngine }

// outputPath fills in the pattern of a table's outputs.
func (b *builder) outputPath(table config.Table, name, test string) string {
	return b.config.Resolve(strings.NewReplacer("{name}", name, "{test}", test).Replace(table.Text(config.OutputsKey)))
}

// findOutputs returns what {name} matches for any of the test sets. Without {name}, it returns the
// systems of files in WMT's XML that hold several.
func (b *builder) findOutputs(table config.Table) ([]string, error) {
	pattern, tests := table.Text(config.OutputsKey), table.Texts("test")
	switch {
	case pattern == "":
		return nil, nil // refused with the other options
	case table.Has("select"):
		return nil, table.Errorf("select", "existing outputs cannot be selected among, as there are none for a dev set")
	case len(tests) == 0:
		return nil, table.Errorf("", "needs test, here or in [evaluate]: the test sets that the outputs translate")
	case len(tests) > 1 && !strings.Contains(pattern, "{test}"):
		return nil, table.Errorf(config.OutputsKey, "needs {test} in its path, to tell the outputs for %d test sets apart", len(tests))
	}
	names := map[string]bool{}
	for _, test := range tests {
		var found []string
		var err error
		if strings.Contains(pattern, "{name}") {
			found = b.matchNames(strings.ReplaceAll(pattern, "{test}", test))
		} else if found, err = b.markedSystems(table, b.outputPath(table, "", test)); err != nil {
			return nil, err
		}
		for _, name := range found {
			names[name] = true
		}
	}
	if len(names) == 0 && strings.Contains(pattern, "{name}") {
		return nil, table.Errorf(config.OutputsKey, "nothing matches %s", b.outputPath(table, "{name}", tests[0]))
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// matchNames lists the folder in which {name} first occurs, so that a system whose folder lacks its
// files is missed by no one. Hidden entries do not match.
func (b *builder) matchNames(pattern string) (names []string) {
	before, after, _ := strings.Cut(filepath.FromSlash(pattern), "{name}")
	dir, prefix := filepath.Split(before)
	suffix, _, isFolder := strings.Cut(after, string(filepath.Separator))
	dir = b.config.Resolve(dir)
	matcher := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(prefix+"{name}"+suffix), `\{name\}`, "(.+)") + "$")
	entries, _ := os.ReadDir(dir) // the caller reports that nothing matches
	for _, entry := range entries {
		match := matcher.FindStringSubmatch(entry.Name())
		if match == nil || strings.HasPrefix(match[1], ".") {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err != nil || info.IsDir() == isFolder {
			names = append(names, match[1])
		}
	}
	return names
}

func (b *builder) markedSystems(table config.Table, path string) (names []string, _ error) {
	if !isMarked(path) {
		return nil, nil
	}
	set, err := b.marked(table, config.OutputsKey, path)
	if err != nil || len(set.All(wmt.Output)) < 2 {
		return nil, err
	}
	for _, t := range set.All(wmt.Output) {
		names = append(names, t.Name)
	}
	return names, nil
}

// existingOutput returns a variant's translation of a test set.
func (b *builder) existingOutput(v *config.Variant, test string, set *dataset) (Artifact, error) {
	t, err := b.outputText(v, b.outputPath(v.Table, v.Match, test))
	if err != nil {
		return Artifact{}, err
	}
	t.blame = blamer(v.Table, config.OutputsKey)
	output := b.text(t)
	b.checks = append(b.checks, func() error {
		if set.lines != nil && set.lines() != output.text.count {
			return t.blame(fmt.Errorf("%s has %d lines but the test set %q has %d", t.name, output.text.count, test, set.lines()))
		}
		return nil
	})
	return output, nil
}

func (b *builder) outputText(v *config.Variant, path string) (*text, error) {
	if !isMarked(path) {
		return found(v.Table, config.OutputsKey, path)
	}
	set, err := b.marked(v.Table, config.OutputsKey, path)
	if err != nil {
		return nil, err
	}
	outputs := set.All(wmt.Output)
	if len(outputs) > 1 || len(outputs) == 1 && v.Match != "" && !strings.Contains(v.Text(config.OutputsKey), "{name}") {
		outputs = slices.DeleteFunc(outputs, func(t *wmt.Text) bool { return t.Name != v.Match })
	}
	blame := blamer(v.Table, config.OutputsKey)
	if len(outputs) != 1 {
		return nil, blame(fmt.Errorf("%s has no <hyp> or <tstset> of %s", path, v))
	} else if outputs[0].Missing > 0 {
		return nil, blame(fmt.Errorf("%s: the output of %s lacks %d of the %d segments", path, outputs[0].Name, outputs[0].Missing, len(set.Documents)))
	}
	return markedText(path, set, outputs[0]), nil
}
