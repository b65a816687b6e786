package smt

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/smt/osm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// BuildTable writes the phrase table of a prepared and aligned corpus into the folder out. If the
// corpus has several parts, the table says in which of them each pair occurs.
func BuildTable(ctx context.Context, out, prepared, aligned string, o TableOptions, run Run) error {
	options, err := o.resolve(run)
	if err != nil {
		return err
	}
	s, err := readSettings(prepared)
	if err != nil {
		return err
	}
	if len(s.Pairs) > phrase.MaxDomains {
		run.logger().Warn("the corpus has too many parts for domain indicators", "parts", len(s.Pairs), "limit", phrase.MaxDomains)
		s.Pairs = nil
	} else if len(s.Pairs) > 1 {
		for i := range s.Pairs {
			options.Domains = append(options.Domains, fmt.Sprint("dom_", i))
		}
	}
	return writeFile(filepath.Join(out, tableFile), func(w io.Writer) error {
		pairs, err := phrase.Build(ctx, blocks(alignedPairs(prepared, aligned), s.Pairs), w, options)
		if err == nil {
			run.logger().Info("phrase table", "pairs", pairs)
		}
		return err
	})
}

// BuildOperationModel writes the operation sequence model of a prepared and aligned corpus into the folder out.
func BuildOperationModel(ctx context.Context, out, prepared, aligned string, o OSMOptions, run Run) error {
	model, err := osm.Train(ctx, alignedPairs(prepared, aligned), run.estimating(o.resolve()))
	if err != nil {
		return err
	}
	return saveNGrams(filepath.Join(out, operationsFile), model)
}

// saveNGrams writes a model to a file, and closes it.
func saveNGrams(path string, model *lm.Model) error {
	defer model.Close()
	return writeFile(path, func(w io.Writer) error {
		_, err := model.WriteTo(w)
		return err
	})
}
