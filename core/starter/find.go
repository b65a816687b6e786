package starter

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/tandem-mt/tandem/core/corpus/format"
)

const (
	maxDepth   = 2 // of folders below the one that is searched
	maxEntries = 100_000
	maxUnused  = 30
)

var (
	// side splits a file's path into its prefix and what may be a language.
	side = regexp.MustCompile(`^(.+?)\.(([a-z]{2,3})(?:[-_][A-Za-z0-9]+)?)(?:\.gz|\.zst|\.xz|\.bz2)?$`)
	// direction finds the "de-en" of train.de-en.tsv.
	direction = regexp.MustCompile(`(?:^|[^A-Za-z])([a-z]{2})[-_]([a-z]{2})(?:[^A-Za-z]|$)`)
	roles     = map[string]*regexp.Regexp{
		"train": regexp.MustCompile(`train`),
		"dev":   regexp.MustCompile(`(^|[^a-z]|news)(dev|development|val|valid|validation|tune|tuning)([^a-z]|$)`),
		"test":  regexp.MustCompile(`(^|[^a-z]|news|dev)(test|tst|eval)(set|ing)?([^a-z]|$)`),
	}
)

// isLanguage knows the two-letter codes, less those that more often end the names of other files.
// Most three letters are some language's code, so those count only if the user names them.
func isLanguage(code string) bool {
	_, err := language.ParseBase(code)
	return err == nil && len(code) == 2 && !slices.Contains([]string{"sh", "so", "ts", "rm", "in"}, code)
}

// folder is what may be corpora in a folder, by slash-separated paths within it.
type folder struct {
	dir      string
	prefixes map[string]map[string]string // files, by their last extension
	singles  []string
}

func scan(dir string) (*folder, error) {
	f, entries := &folder{dir: dir, prefixes: map[string]map[string]string{}}, 0
	if _, err := os.ReadDir(dir); err != nil {
		return nil, err
	}
	return f, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, _ error) error {
		if entries++; entries > maxEntries {
			return fmt.Errorf("%s holds more than %d files; name the corpus's own folder, or use --train", dir, maxEntries)
		}
		hidden, kind := path != "." && strings.HasPrefix(entry.Name(), "."), format.Of(path)
		switch match := side.FindStringSubmatch(path); {
		case entry.IsDir() && (hidden || entry.Name() == "runs" || strings.Count(path, "/") >= maxDepth):
			return fs.SkipDir
		case entry.IsDir() || hidden || kind == format.WMT:
		case kind != "":
			f.singles = append(f.singles, path)
		case match != nil:
			if f.prefixes[match[1]] == nil {
				f.prefixes[match[1]] = map[string]string{}
			}
			f.prefixes[match[1]][match[2]] = path
		}
		return nil
	})
}

// languages completes the direction from the files' extensions and names. It goes into English, or else by the alphabet.
func (f *folder) languages(source, target string) (string, string, error) {
	codes, named := map[string]bool{}, slices.Clone(f.singles)
	for prefix, files := range f.prefixes {
		sides := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(code string) bool {
			return code != source && code != target && !isLanguage(side.FindStringSubmatch("x." + code)[3])
		})
		for _, code := range sides {
			if len(sides) > 1 {
				codes[code] = true
			}
		}
		named = append(named, prefix)
	}
	order := slices.Sorted(maps.Keys(codes))
	if i := slices.Index(order, "en"); i >= 0 {
		order = append(slices.Delete(order, i, i+1), "en")
	}
	for _, name := range slices.Sorted(slices.Values(named)) {
		if m := direction.FindStringSubmatch(filepath.Join(filepath.Base(f.dir), name)); m != nil && isLanguage(m[1]) && isLanguage(m[2]) &&
			(len(codes) == 0 || len(codes) == 2 && codes[m[1]] && codes[m[2]]) {
			order = m[1:]
			break
		}
	}
	left := slices.DeleteFunc(slices.Clone(order), func(code string) bool { return code == source || code == target })
	switch {
	case source != "" && target != "":
	case source == "" && target == "" && len(left) == 2:
		source, target = left[0], left[1]
	case len(left) == 1 && len(order) == 2:
		source, target = cmp.Or(source, left[0]), cmp.Or(target, left[0])
	case len(order) > 0:
		return "", "", fmt.Errorf("%s has text in %s; choose with --source-lang and --target-lang", f.dir, strings.Join(order, ", "))
	}
	return source, target, nil
}

// corpora returns those that have both languages, or may have, by their names in the folder.
func (f *folder) corpora(source, target string) map[string]Corpus {
	found := map[string]Corpus{}
	in := func(path string) string { return filepath.Join(f.dir, filepath.FromSlash(path)) }
	for _, path := range f.singles {
		found[path] = Corpus{"file", []string{in(path)}}
	}
	for prefix, files := range f.prefixes {
		if other := cmp.Or(files["tgt"], files["trg"]); files[source] != "" && files[target] != "" {
			found[prefix] = Corpus{"prefix", []string{in(prefix)}}
		} else if files["src"] != "" && other != "" {
			found[prefix] = Corpus{"files", []string{in(files["src"]), in(other)}}
		}
	}
	return found
}

// role goes by the file's name, and then by its folders'.
func role(name string) string {
	for _, part := range slices.Backward(strings.Split(strings.ToLower(name), "/")) {
		for _, role := range []string{"test", "dev", "train"} {
			if roles[role].MatchString(part) {
				return role
			}
		}
	}
	return ""
}

// Find looks for corpora in a folder, and gives them roles by their names. Languages that are empty are
// guessed. If the folder has no corpus, the experiment has none.
func Find(dir, source, target string) (e Experiment, err error) {
	f, err := scan(dir)
	if err != nil {
		return e, err
	} else if e.Source, e.Target, err = f.languages(source, target); err != nil {
		return e, err
	}
	corpora := f.corpora(e.Source, e.Target)
	// Short names come first: train is the raw text, and train.bpe is not.
	names := slices.SortedFunc(maps.Keys(corpora), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	byRole := map[string][]string{}
	for _, name := range names {
		byRole[role(name)] = append(byRole[role(name)], name)
	}
	if byRole["train"] == nil && len(byRole[""]) == 1 {
		byRole["train"] = byRole[""]
	}
	if trains := byRole["train"]; len(names) == 0 {
		return e, nil
	} else if trains == nil || slices.ContainsFunc(trains, func(name string) bool { return path.Dir(name) != path.Dir(trains[0]) }) {
		return e, fmt.Errorf("cannot tell which corpus in %s to train on: %s; name a folder with one, or use --train", dir, strings.Join(names[:min(len(names), maxUnused)], ", "))
	} else if e.Source == "" || e.Target == "" {
		return e, fmt.Errorf("cannot tell the languages of %s; give --source-lang and --target-lang", corpora[trains[0]].Paths[0])
	}
	for _, name := range names {
		derived := slices.ContainsFunc(byRole["test"], func(raw string) bool { return strings.HasPrefix(name, raw+".") })
		switch c := corpora[name]; {
		case name == byRole["train"][0]:
			e.Train = append(e.Train, c)
		case role(name) == "dev" && e.Dev == nil:
			e.Dev = append(e.Dev, c)
		case role(name) == "test" && !derived:
			e.Test = append(e.Test, c)
		case len(e.Unused) < maxUnused:
			e.Unused = append(e.Unused, c)
		}
	}
	return e, nil
}
