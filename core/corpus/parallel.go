package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Pair is a sentence and its translation.
type Pair struct{ Source, Target string }

// Parallel holds the paths of two files whose lines translate each other.
type Parallel struct{ Source, Target string }

// Pairs reads the files from their start and yields their lines side by side.
// An error, such as unequal line counts, is the last thing yielded.
func (p Parallel) Pairs() iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		if err := p.Each(func(source, target []byte) bool { return yield(Pair{string(source), string(target)}, nil) }); err != nil {
			yield(Pair{}, err)
		}
	}
}

// Each is Pairs without the copies: a line lasts until yield returns, which is false to stop.
func (p Parallel) Each(yield func(source, target []byte) bool) error {
	if p.Source == Stdin && p.Target == Stdin {
		return errors.New("only one side of a corpus can be standard input")
	}
	source, err := Open(p.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := Open(p.Target)
	if err != nil {
		return err
	}
	defer target.Close()

	for source.Scan() && target.Scan() {
		if !yield(source.text, target.text) {
			return nil
		}
	}
	for cmp.Or(source.err, target.err) == nil && (source.Scan() || target.Scan()) {
		continue // count the lines of the longer side
	}
	if err := cmp.Or(source.err, target.err); err != nil {
		return err
	}
	if source.line != target.line {
		return fmt.Errorf("%s has %d lines but %s has %d; the sides of a corpus must have the same number",
			source.name, source.line, target.name, target.line)
	}
	return nil
}

// Batches yields the pairs in fresh slices of at most n. A batch ends early once it holds 4 MiB.
func (p Parallel) Batches(n int) iter.Seq2[[]Pair, error] {
	return func(yield func([]Pair, error) bool) {
		var batch []Pair
		size := 0
		for pair, err := range p.Pairs() {
			if err != nil {
				yield(nil, err)
				return
			}
			batch, size = append(batch, pair), size+len(pair.Source)+len(pair.Target)
			if len(batch) >= n || size >= batchBytes {
				if !yield(batch, nil) {
					return
				}
				batch, size = make([]Pair, 0, len(batch)), 0
			}
		}
		if len(batch) > 0 {
			yield(batch, nil)
		}
	}
}

var compressedSuffixes = []string{".gz", ".zst", ".xz", ".bz2"}

// Ext returns the extension of a file without its dot, in lower case and past that of a compressor.
func Ext(path string) string {
	path = strings.ToLower(path)
	if slices.Contains(compressedSuffixes, filepath.Ext(path)) {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return strings.TrimPrefix(filepath.Ext(path), ".")
}

// Find returns the file PREFIX.LANG, or else the first of its compressed forms that exists.
func Find(prefix, lang string) (string, error) {
	path := prefix + "." + lang
	suffixes := append([]string{""}, compressedSuffixes...)
	for _, suffix := range suffixes {
		if _, err := os.Stat(path + suffix); err == nil {
			return path + suffix, nil
		} else if !errors.Is(err, os.ErrNotExist) {
			return "", err
		}
	}
	return "", fmt.Errorf("%s: %w, plain or as %s", path, os.ErrNotExist, strings.Join(suffixes[1:], ", "))
}

// FindParallel finds both sides of the corpus PREFIX.
func FindParallel(prefix, sourceLang, targetLang string) (Parallel, error) {
	source, err := Find(prefix, sourceLang)
	if err != nil {
		return Parallel{}, err
	}
	target, err := Find(prefix, targetLang)
	return Parallel{source, target}, err
}

// Languages lists, in order, the language codes for which the corpus PREFIX has a file.
// A code is two or three lower-case letters, with perhaps a region or script after - or _.
func Languages(prefix string) ([]string, error) {
	dir, base := filepath.Split(prefix + ".")
	files, err := os.ReadDir(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	side := regexp.MustCompile(`^([a-z]{2,3}(?:[-_][A-Za-z0-9]+)?)(?:\.gz|\.zst|\.xz|\.bz2)?$`)
	var languages []string
	for _, file := range files {
		if rest, ok := strings.CutPrefix(file.Name(), base); ok && side.MatchString(rest) {
			languages = append(languages, side.FindStringSubmatch(rest)[1])
		}
	}
	slices.Sort(languages)
	return slices.Compact(languages), nil
}
