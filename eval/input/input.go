// Package input reads references and system outputs side by side, laid out as sacreBLEU takes them.
package input

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
)

// Files names the texts to score. Each may be compressed, and one may be "-" for Stdin.
type Files struct {
	Source     string // optional
	References []string
	// ReferenceColumns, if above 1, is the number of tab-separated references on each line.
	ReferenceColumns int
	// Systems, if empty, means Stdin: a column for each system if all lines have as many tabs,
	// and otherwise one system.
	Systems []string
	// Given holds the texts among those named that are in memory, and no files.
	Given map[string][]string
	// Keep, if not nil, says for each line whether it is scored.
	Keep     []bool
	Encoding encoding.Encoding // nil means UTF-8
	Stdin    io.Reader
	Log      *slog.Logger // may be nil
}

// Encoding looks up a character set by its IANA name or by Python's. UTF-8 gives nil.
func Encoding(name string) (encoding.Encoding, error) {
	iana := strings.NewReplacer("latin-", "latin", "latin_", "latin", "cp125", "windows-125", "utf8", "utf-8", "utf_8", "utf-8").
		Replace(strings.ToLower(name))
	if iana == "utf-8" || iana == "utf-8-sig" || iana == "ascii" {
		return nil, nil
	}
	found, _ := ianaindex.IANA.Encoding(iana) // nil for a name that is unknown or unsupported
	if found == nil {
		return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, latin1, windows-1252 or gb18030", name)
	}
	return found, nil
}

// A Reader yields the segments of [Files].
type Reader struct {
	files                       Files
	source, references, systems []*file // source has at most one
	closers                     []io.Closer
}

// A file is an open text, each of whose lines holds one segment for each column.
type file struct {
	lines   *corpus.Reader
	columns int
	ahead   []string // read, but not yet handed out
}

// Open opens the files. It reads as much of Stdin as it takes to tell the number of systems.
func Open(files Files) (_ *Reader, err error) {
	r := &Reader{files: files}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	var source []string
	if files.Source != "" {
		source = []string{files.Source}
	}
	systems := files.Systems
	if len(systems) == 0 {
		systems = []string{corpus.Stdin}
	}
	paths := slices.Concat(source, files.References, systems)
	if first := slices.Index(paths, corpus.Stdin); first >= 0 && slices.Contains(paths[first+1:], corpus.Stdin) {
		return nil, errors.New("only one text can be read from standard input")
	}
	all := make([]*file, len(paths))
	for i, path := range paths {
		if all[i], err = r.open(path); err != nil {
			return nil, err
		}
	}
	split := len(paths) - len(systems)
	r.source, r.references, r.systems = all[:len(source)], all[len(source):split], all[split:]
	for _, reference := range r.references {
		reference.columns = max(files.ReferenceColumns, 1)
	}
	if len(files.Systems) == 0 {
		err = r.systems[0].detectColumns(files.Log)
	}
	return r, err
}

func (r *Reader) open(path string) (*file, error) {
	in, name := r.files.Stdin, "standard input"
	lines, given := r.files.Given[path]
	if given {
		in, name = strings.NewReader(strings.Join(lines, "\n")+"\n"), path
	} else if path != corpus.Stdin {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		in, name, r.closers = opened, path, append(r.closers, opened)
	}
	if r.files.Encoding != nil && !given {
		plain, err := corpus.Decompress(in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		in, r.closers = r.files.Encoding.NewDecoder().Reader(plain), append(r.closers, plain)
	}
	reader, err := corpus.NewReader(in, name)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, reader)
	return &file{lines: reader, columns: 1}, nil
}

// detectColumns reads on for as long as the text may be a table. Tabs that end a line are trailing
// white space, unless they are needed to fill its columns.
func (f *file) detectColumns(log *slog.Logger) error {
	least, most := 0, corpus.MaxLineBytes // the bounds on the tabs between columns
	for least <= most && most > 0 && f.lines.Scan() {
		line := f.lines.Text()
		f.ahead = append(f.ahead, line)
		least, most = max(least, strings.Count(eval.TrimEnd(line), "\t")), min(most, strings.Count(line, "\t"))
	}
	if least <= most {
		f.columns = least + 1
	} else if log != nil {
		log.Warn("the lines differ in their number of tabs, so they are read as one system", "file", f.lines.Name(), "line", f.lines.Line())
	}
	return f.lines.Err()
}

// Systems returns the number of systems.
func (r *Reader) Systems() int { return len(r.systems) * r.systems[0].columns }

// Close closes the files.
func (r *Reader) Close() {
	for _, closer := range r.closers {
		closer.Close()
	}
}

// Pieces yields the segments in order, for [eval.Stream]. Unequal line counts, and no lines at all,
// are errors.
func (r *Reader) Pieces() iter.Seq2[eval.Corpus, error] {
	return func(yield func(eval.Corpus, error) bool) {
		all := slices.Concat(r.references, r.systems, r.source)
		for done := 0; ; done += eval.BatchSize {
			var texts [][]string
			for _, f := range all {
				columns, err := f.read(done)
				if err != nil {
					yield(eval.Corpus{}, err)
					return
				}
				texts = append(texts, columns...)
			}
			size := len(texts[0])
			if done+size == 0 || slices.ContainsFunc(texts, func(text []string) bool { return len(text) != size }) {
				yield(eval.Corpus{}, countError(all))
				return
			}
			if r.drop(texts, done); size == 0 || len(texts[0]) > 0 && !yield(r.piece(texts), nil) {
				return
			}
		}
	}
}

// drop removes the lines that are not to be scored from texts, which follow the first done lines.
func (r *Reader) drop(texts [][]string, done int) {
	if r.files.Keep == nil {
		return
	}
	for t, lines := range texts {
		texts[t] = nil
		for i, line := range lines {
			if done+i >= len(r.files.Keep) || r.files.Keep[done+i] {
				texts[t] = append(texts[t], line)
			}
		}
	}
}

// All returns the whole corpus.
func (r *Reader) All() (all eval.Corpus, _ error) {
	for piece, err := range r.Pieces() {
		if err != nil {
			return all, err
		} else if all.References == nil {
			all.References, all.Systems = make([][]string, len(piece.References)), make([][]string, len(piece.Systems))
		}
		all.Source = append(all.Source, piece.Source...)
		for i, lines := range piece.References {
			all.References[i] = append(all.References[i], lines...)
		}
		for i, lines := range piece.Systems {
			all.Systems[i] = append(all.Systems[i], lines...)
		}
	}
	return all, nil
}

func (r *Reader) piece(texts [][]string) eval.Corpus {
	references := len(texts) - len(r.source) - r.Systems()
	piece := eval.Corpus{References: texts[:references], Systems: texts[references:][:r.Systems()]}
	if len(r.source) > 0 {
		piece.Source = texts[len(texts)-1]
	}
	return piece
}

// read returns the batch that follows the first done lines, as [column][line].
func (f *file) read(done int) ([][]string, error) {
	f.ahead = slices.Grow(f.ahead, max(eval.BatchSize-len(f.ahead), 0))
	for len(f.ahead) < eval.BatchSize && f.lines.Scan() {
		f.ahead = append(f.ahead, f.lines.Text())
	}
	size := min(len(f.ahead), eval.BatchSize)
	lines := f.ahead[:size]
	f.ahead = f.ahead[size:]
	if i := slices.IndexFunc(lines, func(line string) bool { return len(line) > eval.MaxSegmentBytes }); i >= 0 {
		return nil, fmt.Errorf("%s:%d: the line is longer than the limit of %d MiB", f.lines.Name(), done+i+1, eval.MaxSegmentBytes>>20)
	}
	if f.columns == 1 {
		return [][]string{lines}, f.lines.Err()
	}
	columns := make([][]string, f.columns)
	for i, line := range lines {
		fields := strings.SplitN(line, "\t", f.columns)
		if len(fields) < f.columns {
			return nil, fmt.Errorf("%s:%d: want %d tab-separated fields, found %d", f.lines.Name(), done+i+1, f.columns, len(fields))
		}
		for c, field := range fields {
			columns[c] = append(columns[c], field)
		}
	}
	return columns, f.lines.Err()
}

// countError reads the files to their ends and gives the length of each.
func countError(files []*file) error {
	counts, total := make([]string, len(files)), 0
	for i, f := range files {
		for f.lines.Scan() {
			continue
		}
		if err := f.lines.Err(); err != nil {
			return err
		}
		counts[i] = fmt.Sprintf("%s has %d", f.lines.Name(), f.lines.Line())
		total += f.lines.Line()
	}
	if total == 0 {
		return fmt.Errorf("there are no lines to score: %s", strings.Join(counts, ", "))
	}
	return fmt.Errorf("the numbers of lines differ: %s", strings.Join(counts, ", "))
}
