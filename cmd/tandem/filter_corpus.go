package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/tempfile"
)

const corpusHelp = `The corpus is a file for each language, or one file in place of SOURCE TARGET: TSV, CSV, JSON Lines,
TMX, XLIFF, or the XML of WMT. A PREFIX to read may also be such a file.`

// corpusFlags describe the corpus that noise, filter and audit take as their arguments.
type corpusFlags struct {
	format.Corpus
	header bool
}

func addCorpusFlags(cmd *cobra.Command) *corpusFlags {
	c, flags := &corpusFlags{}, cmd.Flags()
	cmd.Args, cmd.DisableFlagsInUseLine = cobra.RangeArgs(1, 2), true
	flags.StringVar(&c.Source, "source-lang", "", "language code of SOURCE")
	flags.StringVar(&c.Target, "target-lang", "", "language code of TARGET")
	flags.StringVar(&c.Format, "format", "", "of a corpus in one file, if its extension does not tell: "+strings.Join(format.Names(), ", "))
	flags.StringSliceVar(&c.Columns, "columns", nil, "the `SOURCE,TARGET` columns of a corpus in one file, by number from 1 or by name")
	flags.BoolVar(&c.header, "header", false, "whether a TSV or CSV file has a header (default: if its first row names the columns)")
	return c
}

func (c *corpusFlags) languages() protocol.Languages {
	return protocol.Languages{Source: c.Source, Target: c.Target}
}

// accept takes the command's arguments.
func (c *corpusFlags) accept(cmd *cobra.Command, args []string) error {
	if c.Paths = args; cmd.Flags().Changed("header") {
		c.Header = &c.header
	}
	switch {
	case c.Source == "" || c.Target == "":
		return errors.New("--source-lang and --target-lang are required")
	case strings.EqualFold(c.Source, c.Target):
		return errors.New("--source-lang and --target-lang must differ")
	case len(args) == 2 && corpus.Ext(args[0]) == strings.ToLower(c.Target) && corpus.Ext(args[1]) == strings.ToLower(c.Source):
		return fmt.Errorf("the extensions of %s and %s are in the opposite order to --source-lang and --target-lang", args[0], args[1])
	case len(args) == 2 && args[0] == corpus.Stdin && args[1] == corpus.Stdin:
		return errors.New("only one side of a corpus can be standard input")
	}
	return c.Check()
}

func checkOutPrefix(out string) error {
	if out == "" {
		return errors.New("--out is required")
	} else if os.IsPathSeparator(out[len(out)-1]) {
		return fmt.Errorf("--out is a prefix and not a folder; try --out %scorpus", out)
	}
	return nil
}

// A workspace is a temporary folder in which a command readies its inputs.
type workspace struct {
	dir     string
	log     *slog.Logger
	outputs []string // which no input may be
	// strict asks for plain text as plugins are promised it. Tandem's own code reads any regular file.
	strict bool
}

// newWorkspace makes one beside the outputs, or if there are none, in the system's temporary folder.
func newWorkspace(cmd *cobra.Command, outputs ...string) (w *workspace, err error) {
	w, parent := &workspace{log: logger(cmd), outputs: outputs}, tempfile.Dir()
	if len(outputs) > 0 {
		parent = filepath.Dir(outputs[0])
		err = os.MkdirAll(parent, 0o777)
	}
	if err == nil {
		parent, err = filepath.Abs(parent)
	}
	if err == nil {
		w.dir, err = os.MkdirTemp(parent, ".tandem-*")
	}
	return w, err
}

func (w *workspace) close() { _ = os.RemoveAll(w.dir) }

// stage returns a corpus as files of a sentence a line that can be read again and again.
func (w *workspace) stage(ctx context.Context, c format.Corpus) (in protocol.Input, err error) {
	dir, err := os.MkdirTemp(w.dir, "")
	if err := cmp.Or(corpus.Unhidden(c.Paths, w.outputs), err); err != nil {
		return in, err
	}
	files, skipped := corpus.Parallel{Source: c.Paths[0]}, 0
	if c.Target != "" {
		if files, skipped, err = c.Plain(ctx, dir); err != nil {
			return in, err
		}
	}
	if skipped > 0 {
		w.log.Warn("left out the units that lack a language or a translation", "file", c.Paths[0], "units", skipped)
	}
	in = protocol.Input{Source: files.Source, Target: files.Target, Languages: protocol.Languages{Source: c.Source, Target: c.Target}}
	// Both sides are read at once, since one program may be writing them to two pipes.
	group, ctx := errgroup.WithContext(ctx)
	var lines [2]int
	for i, path := range []*string{&in.Source, &in.Target} {
		if info, err := os.Stat(*path); *path != "" && (w.strict || *path == corpus.Stdin || err == nil && !info.Mode().IsRegular()) {
			group.Go(func() (err error) {
				*path, lines[i], err = plainFile(ctx, *path, filepath.Join(dir, fmt.Sprint("side-", i)))
				return err
			})
		}
	}
	if err = group.Wait(); err == nil && w.strict && c.Target != "" && lines[0] != lines[1] {
		err = fmt.Errorf("%s has %d lines but %s has %d; the sides of a corpus must have the same number", files.Source, lines[0], files.Target, lines[1])
	}
	return in, err
}

// plainFile returns a path at which any process finds a text in plain form: its own if it can, or else that of a copy.
func plainFile(ctx context.Context, from, spare string) (path string, lines int, err error) {
	if path, err = filepath.EvalSymlinks(from); err == nil {
		path, err = filepath.Abs(path)
	}
	if err == nil && from != corpus.Stdin && !strings.HasPrefix(path, "/dev/") { // as /dev/fd/3 is this process's alone
		if lines, plain := corpus.CountPlain(ctx, path); plain {
			return path, lines, nil
		}
	}
	lines, err = copyLines(ctx, from, spare)
	return spare, lines, err
}

func copyLines(ctx context.Context, from, to string) (lines int, _ error) {
	in, err := corpus.Open(from)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	file, err := os.Create(to) // it is temporary, and need not be synced
	if err != nil {
		return 0, err
	}
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<16)
	for in.Scan() {
		_, _ = out.Write(in.Bytes()) // the next write repeats the error
		if err := cmp.Or(out.WriteByte('\n'), ctx.Err()); err != nil {
			return 0, err
		}
	}
	return in.Line(), cmp.Or(in.Err(), out.Flush())
}

// findCorpus finds a corpus in two languages, or else in the one or two that a prefix has.
func findCorpus(name string, languages protocol.Languages) (format.Corpus, error) {
	c, err := format.Find(name, languages.Source, languages.Target)
	if !errors.Is(err, os.ErrNotExist) {
		return c, err
	}
	switch has, _ := corpus.Languages(name); {
	case len(has) == 2 && (has[0] == languages.Target || has[1] == languages.Source):
		slices.Reverse(has)
		fallthrough
	case len(has) == 2:
		return format.Find(name, has[0], has[1])
	case len(has) == 1:
		path, err := corpus.Find(name, has[0])
		return format.Corpus{Paths: []string{path}, Source: has[0]}, err
	}
	return c, err
}
