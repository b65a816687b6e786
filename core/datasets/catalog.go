// Package datasets fetches public test sets and corpora by name, and keeps them in a folder.
package datasets

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:embed sets.toml
var setsTOML string

// Entry is a name in the catalogue.
type Entry struct {
	Name, About string
	Groups      []group `toml:"group"`
}

// group is the language pairs of an entry whose files follow one pattern.
type group struct {
	Pairs                    string
	From, Files, Translators []string
}

type catalog struct {
	Entries []Entry           `toml:"set"`
	MD5     map[string]string // by URL
}

var builtIn = sync.OnceValue(func() (c catalog) {
	if _, err := toml.Decode(setsTOML, &c); err != nil {
		panic(err) // the table is part of the program
	}
	slices.SortFunc(c.Entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return c
})

// List returns the catalogue, sorted by name. OPUS corpora are not in it.
func List() []Entry { return slices.Clone(builtIn().Entries) }

// Pairs returns the entry's directions, such as "de-en".
func (e Entry) Pairs() (pairs []string) {
	for _, g := range e.Groups {
		pairs = append(pairs, strings.Fields(g.Pairs)...)
	}
	slices.Sort(pairs)
	return pairs
}

// UnknownError says that no set has a name.
type UnknownError struct{ Name string }

func (e UnknownError) Error() string {
	return fmt.Sprintf("unknown dataset %q ('tandem score --list' names them all)", e.Name)
}

// Lookup returns an entry of the catalogue, or an [UnknownError].
func Lookup(name string) (Entry, error) {
	entries := builtIn().Entries
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], nil
	}
	return Entry{}, UnknownError{name}
}

// Set is one direction of a test set or a corpus.
type Set struct {
	Name string
	From []Download
	// Files are the source and its references, as paths in the archives or names of other downloads.
	Files []string
	// Translators, if there are any, pick the references from the one file, which is WMT's XML.
	Translators []string
}

// References returns the number of references. The translator "" stands in for a named one, in files that name none.
func (s Set) References() int {
	named := slices.DeleteFunc(slices.Clone(s.Translators), func(name string) bool { return name == "" })
	return max(1, len(named), len(s.Files)-1)
}

// Download is an archive (.zip, .tgz, .tar.gz) or a single file.
type Download struct {
	URL string
	MD5 string // empty if none is published
}

// Find returns a direction of a set in the catalogue, or of a corpus named "opus/CORPUS/VERSION".
func Find(name, source, target string) (Set, error) {
	if strings.HasPrefix(name, "opus/") {
		return opus(name, source, target)
	}
	entry, err := Lookup(name)
	if err != nil {
		return Set{}, err
	}
	fill := strings.NewReplacer("{s}", source, "{t}", target).Replace
	for _, g := range entry.Groups {
		if !slices.Contains(strings.Fields(g.Pairs), source+"-"+target) {
			continue
		}
		set := Set{Name: name, Translators: g.Translators}
		for _, url := range g.From {
			set.From = append(set.From, Download{fill(url), builtIn().MD5[fill(url)]})
		}
		for _, file := range g.Files {
			set.Files = append(set.Files, fill(file))
		}
		return set, nil
	}
	return Set{}, fmt.Errorf("%s has no %s-%s; it has %s", name, source, target, strings.Join(entry.Pairs(), ", "))
}

// opus names a corpus of OPUS (Tiedemann, 2012) in its Moses format, whose languages are in alphabetical order.
func opus(name, source, target string) (Set, error) {
	word := regexp.MustCompile(`^\w[\w.-]*$`)
	parts := strings.Split(name, "/")
	if len(parts) != 3 || source == target || slices.ContainsFunc(append(parts, source, target), func(s string) bool { return !word.MatchString(s) }) {
		return Set{}, fmt.Errorf(`%s: want an OPUS corpus with its version, such as "opus/EMEA/v3", and two different languages`, name)
	}
	pair := min(source, target) + "-" + max(source, target)
	prefix := parts[1] + "." + pair + "."
	return Set{Name: name, Files: []string{prefix + source, prefix + target},
		From: []Download{{URL: fmt.Sprintf("https://object.pouta.csc.fi/OPUS-%s/%s/moses/%s.txt.zip", parts[1], parts[2], pair)}}}, nil
}
