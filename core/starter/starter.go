// Package starter writes a user's first config: for their own corpora, or as a copy of a shipped study.
package starter

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
)

// A missing dev or test set is split off the training corpus: a tenth of it, up to this many pairs.
const heldOut = 1000

//go:embed starter.tmpl
var configTemplate string

// Corpus is a corpus as a config names it: by a prefix, a file or a file for each side.
type Corpus struct {
	Key   string // "prefix", "file" or "files"
	Paths []string
}

// Experiment is the corpora of a first config. Any may be missing.
type Experiment struct {
	Source, Target   string
	Train, Dev, Test []Corpus
	Unused           []Corpus // listed in comments
}

// Named returns the corpus that a command line names: a file, a prefix, or two files with a comma between them.
func Named(name, source, target string) (Corpus, error) {
	found, err := format.Find(name, source, target)
	if sides := strings.Split(name, ","); err != nil && len(sides) == 2 {
		for _, side := range sides {
			if _, err := os.Stat(side); err != nil {
				return Corpus{}, err
			}
		}
		return Corpus{"files", sides}, nil
	} else if len(found.Paths) == 1 {
		return Corpus{"file", found.Paths}, err
	}
	return Corpus{"prefix", []string{name}}, err
}

// count returns the number of pairs, or limit if there are more.
func (c Corpus) count(source, target string, limit int) (n int, err error) {
	path, enough := c.Paths[0], errors.New("enough")
	switch c.Key {
	case "file":
		_, err := format.File{Path: path, Languages: []string{source, target}}.Read(func([][]byte) error {
			if n++; n == limit {
				return enough
			}
			return nil
		})
		if errors.Is(err, enough) {
			return n, nil
		}
		return n, err
	case "prefix":
		if path, err = corpus.Find(path, source); err != nil {
			return 0, err
		}
	}
	reader, err := corpus.Open(path)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for n < limit && reader.Scan() {
		n++
	}
	return n, reader.Err()
}

// Config returns a commented config that is to be saved in dir. Without a training corpus it has paths to fill in.
func (e Experiment) Config(dir string) ([]byte, error) {
	if e.Train == nil {
		blank := func(name string) []Corpus { return []Corpus{{"prefix", []string{filepath.Join(dir, "corpus", name)}}} }
		e.Train, e.Dev, e.Test = blank("train"), blank("dev"), blank("test")
	}
	type item struct {
		Name string
		Corpus
	}
	var data struct {
		Experiment
		Items []item
		Names map[string][]string // by role
		Whole []string            // the corpora to split
		Parts []string
	}
	data.Experiment, data.Names = e, map[string][]string{}
	for i, corpora := range [][]Corpus{e.Train, e.Dev, e.Test} {
		role := []string{"train", "dev", "test"}[i]
		for _, c := range corpora {
			name := role
			if len(corpora) > 1 {
				name = cmp.Or(strings.Trim(notInName.ReplaceAllString(filepath.Base(c.Paths[0]), "-"), "-"), role)
			}
			for base, n := name, 2; name == splitName || slices.ContainsFunc(data.Items, func(it item) bool { return it.Name == name }); n++ {
				name = fmt.Sprintf("%s-%d", base, n)
			}
			data.Items, data.Names[role] = append(data.Items, item{name, c}), append(data.Names[role], name)
		}
	}
	if e.Dev == nil || e.Test == nil {
		pairs := 0
		for _, c := range e.Train {
			n, err := c.count(e.Source, e.Target, 10*heldOut)
			if pairs += n; err != nil {
				return nil, err
			}
		}
		if pairs < 10 {
			return nil, fmt.Errorf("%s has %d pairs, too few to spare a dev and a test set", e.Train[0].Paths[0], pairs)
		}
		data.Whole, data.Names["train"] = data.Names["train"], []string{splitName + ".rest"}
		for _, role := range []string{"dev", "test"} {
			if data.Names[role] == nil {
				data.Parts, data.Names[role] = append(data.Parts, fmt.Sprintf("%s = %d", role, min(pairs/10, heldOut))), []string{splitName + "." + role}
			}
		}
	}
	parsed, err := template.New("config").Funcs(template.FuncMap{"join": strings.Join, "quote": quote, "origin": func(c Corpus) (string, error) {
		paths := make([]string, len(c.Paths))
		for i, path := range c.Paths {
			var err error
			if paths[i], err = relative(dir, path); err != nil {
				return "", err
			}
		}
		return c.Key + " = " + quote(paths), nil
	}}).Parse(configTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, data)
	return out.Bytes(), err
}

const splitName = "parts"

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	variable  = regexp.MustCompile(`\{[\pL_][\pL\pN_-]*\}`)
)

// quote writes a string or a list as TOML, and a list of one as its string. Braces name no variable.
func quote(value any) string {
	if list, ok := value.([]string); ok && len(list) == 1 {
		value = list[0]
	}
	text, _ := toml.Marshal(value) // strings cannot fail
	return variable.ReplaceAllString(string(text), "{$0}")
}

// relative returns a path as a config in dir gives it. An absolute one stays so.
func relative(dir, path string) (string, error) {
	if filepath.IsAbs(path) {
		return filepath.ToSlash(path), nil
	}
	from, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	to, err := filepath.Abs(path)
	if err == nil {
		to, err = filepath.Rel(from, to)
	}
	return filepath.ToSlash(to), err
}
