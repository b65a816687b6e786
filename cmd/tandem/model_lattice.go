package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/lattice"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt"
)

// latticeBatch is the number of lattices that are in memory at a time.
const latticeBatch = 64

func modelLatticeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lattice MODEL --out FOLDER",
		Short: "Write a phrase-based model's search graphs as OpenFst text",
		Long: `Translate standard input, print the best translations, and write each line's pruned search graph
into a folder: 0.txt, 1.txt and so on, with their symbol table words.syms. Each is an acceptor in
the tropical semiring, whose labels are truecased tokens and whose costs are minus the model's scores.`,
		Example: `  tandem model lattice out/systems/smt/model --out lattices < test.de > test.en
  fstcompile --acceptor --isymbols=lattices/words.syms lattices/0.txt 0.fst`,
		Args: cobra.ExactArgs(1),
	}
	out, threads := outFolderFlag(cmd), threadsFlag(cmd)
	options, pruning := smt.DefaultDecodeOptions(), smt.DefaultLatticeOptions()
	addOptionFlags(cmd, &options.SearchOptions)
	addOptionFlags(cmd, &pruning)
	cmd.Flags().BoolVar(&options.Tokenized, "tokenized", false, "read and print text as Moses does")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := errors.Join(options.Validate(), pruning.Validate()); err != nil {
			return usageError{err}
		}
		model, lines, err := openPhraseModel(cmd, args[0])
		if err != nil {
			return err
		}
		defer model.Close()
		defer lines.Close()
		options.Threads = *threads
		return createFolder(cmd.Context(), *out, func(dir string) error {
			folder := latticeFolder{dir: dir, symbols: text.NewVocab()}
			folder.symbols.Add("<eps>")
			for batch, err := range lines.Batches(latticeBatch) {
				if err != nil {
					return err
				}
				graphs, err := model.Lattices(cmd.Context(), batch, options, pruning)
				for _, graph := range graphs {
					_, printing := fmt.Fprintln(cmd.OutOrStdout(), graph.Best.Text)
					if err := errors.Join(printing, folder.add(graph.Lattice)); err != nil {
						return err
					}
				}
				if err != nil {
					return err
				}
			}
			return folder.writeSymbols()
		})
	}
	return cmd
}

type latticeFolder struct {
	dir     string
	count   int
	symbols *text.Vocab
}

func (f *latticeFolder) add(l *lattice.Lattice) error {
	var fst bytes.Buffer
	if err := l.WriteFST(&fst); err != nil {
		return err
	}
	for line := range strings.Lines(fst.String()) {
		if columns := strings.Split(line, "\t"); len(columns) > 2 {
			f.symbols.AddBytes([]byte(columns[2]))
		}
	}
	f.count++
	return os.WriteFile(filepath.Join(f.dir, fmt.Sprintf("%d.txt", f.count-1)), fst.Bytes(), 0o666)
}

func (f *latticeFolder) writeSymbols() error {
	lines := make([]string, f.symbols.Len())
	for id := range lines {
		lines[id] = fmt.Sprintf("%s\t%d", f.symbols.Word(int32(id)), id)
	}
	return corpus.WriteLines(filepath.Join(f.dir, "words.syms"), lines)
}
