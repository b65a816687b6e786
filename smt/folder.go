package smt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// The files of the stages and of a model.
const (
	settingsFile    = "smt.json"
	truecaserFile   = "source.truecase"
	compoundsFile   = "source.compounds"
	targetCaserFile = "target.truecase"
	sourceFile      = "source.txt"
	targetFile      = "target.txt"
	linksFile       = "links.txt"
	lmFile          = "lm.bin"
	tableFile       = "phrases.bin"
)

// format is the version of settingsFile, and of the folder that holds it. Format 2 only adds keys.
const format = 2

// settings is the content of settingsFile. Prepare starts it and Tune adds the weights.
type settings struct {
	Format    int       `json:"format"`
	Languages Languages `json:"languages"`
	// Capitalize says that the target's sentences began with capitals, so translations should too.
	Capitalize bool                `json:"capitalize"`
	Compounds  bool                `json:"compounds,omitempty"`      // those of the source are split
	Unescaped  bool                `json:"unescaped,omitempty"`      // Moses had the target without its escapes
	Pairs      []int               `json:"training_pairs,omitempty"` // by part of the corpus
	Features   []featureSpec       `json:"features,omitempty"`       // none means basicFeatures
	Limits     *limits             `json:"search,omitempty"`
	Weights    map[string]*float32 `json:"weights,omitempty"` // pointers, lest null pass for 0
}

func readSettings(dir string) (s settings, err error) {
	path := filepath.Join(dir, settingsFile)
	file, err := os.Open(path)
	if err != nil {
		return s, fmt.Errorf("%s is not the folder of a phrase-based model: %w", dir, err)
	}
	defer file.Close()
	decoder := json.NewDecoder(corpus.Decode(file))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&s)
	if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("text follows the closing brace")
	}
	if (s.Format < 1 || s.Format > format) && (err == nil || s.Format != 0) { // another format may have other keys
		err = fmt.Errorf("format %d, but this program reads formats 1 to %d", s.Format, format)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// textFiles lists, with their paths in dir, the files that turn raw source text into tokens.
func (s settings) textFiles(dir string) map[string]string {
	files := map[string]string{truecaserFile: filepath.Join(dir, truecaserFile)}
	if s.Compounds {
		files[compoundsFile] = filepath.Join(dir, compoundsFile)
	}
	return files
}

func (s settings) write(dir string) error {
	s.Format = format
	return writeFile(filepath.Join(dir, settingsFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(s)
	})
}

// writeFile makes a file, which gets its name only when it is whole, and its folder.
func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return tempfile.Replace(path, write)
}

// copyFiles copies files into the folder out, under the names that are their keys.
func copyFiles(out string, files map[string]string) error {
	for name, path := range files {
		if err := copyFile(filepath.Join(out, name), path); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(to, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeFile(to, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

// preparedText returns the corpus in the folder of Prepare.
func preparedText(dir string) corpus.Parallel {
	return corpus.Parallel{Source: filepath.Join(dir, sourceFile), Target: filepath.Join(dir, targetFile)}
}
