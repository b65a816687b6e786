package smt_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/smt"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	train := corpus.Parallel{Source: filepath.Join(dir, "train.de"), Target: filepath.Join(dir, "train.en")}
	must(errors.Join(
		corpus.WriteLines(train.Source, []string{"Der Hund schläft.", "Der Mann singt.", "Ein Hund singt.", "Ein Mann läuft."}),
		corpus.WriteLines(train.Target, []string{"The dog sleeps.", "The man sings.", "A dog sings.", "A man runs."})))

	ctx, folder := context.Background(), filepath.Join(dir, "model")
	data := smt.Data{Languages: smt.Languages{Source: "de", Target: "en"}, Train: train}
	must(smt.Train(ctx, folder, data, smt.DefaultOptions(), smt.Run{}))

	model, err := smt.Open(folder)
	must(err)
	defer model.Close()
	translations, err := model.Translate(ctx, []string{"Ein Hund läuft."}, smt.DefaultDecodeOptions())
	must(err)
	fmt.Println(translations[0][0].Text)
	// Output: A dog runs.
}
