// Package manifest reads and writes the file that makes a folder a model and names its engine.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// File is the manifest's name in a model folder.
	File = "model.json"
	// Format is the version of the manifest that this package writes, and the newest that it reads.
	Format = 1

	maxSize = 1 << 20
)

// Manifest says what a model folder holds. The folder's other files belong to the engine.
type Manifest struct {
	Format int    `json:"format"`
	Engine string `json:"engine"`
	Source string `json:"source"` // language code
	Target string `json:"target"`
}

// Write saves m in dir, in the current format.
func Write(dir string, m Manifest) error {
	m.Format = Format
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, File), append(data, '\n'), 0o666)
}

// Read returns the manifest of the model folder dir.
func Read(dir string) (Manifest, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return Manifest{}, err
	}
	if !info.IsDir() {
		return Manifest{}, fmt.Errorf("%s is a file, and a model is a folder", dir)
	}
	path := filepath.Join(dir, File)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, fmt.Errorf("%s is not a model folder: it has no %s (a run leaves its models in OUT/systems/NAME/model)", dir, File)
	} else if err != nil {
		return Manifest{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return Manifest{}, err
	}
	m, err := parse(data)
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func parse(data []byte) (m Manifest, err error) {
	if len(data) > maxSize {
		return m, errors.New("not a model manifest: larger than 1 MiB")
	}
	// The format is read even if another field has a type that this version does not expect.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &m)
	switch {
	case m.Format > Format:
		return m, fmt.Errorf("the model has format %d and this Tandem reads up to format %d: upgrade Tandem", m.Format, Format)
	case err != nil:
		return m, fmt.Errorf("not a model manifest, which is JSON in UTF-8: %w", err)
	case m.Format < 1 || m.Engine == "" || m.Source == "" || m.Target == "":
		return m, errors.New("not a model manifest: it needs format, engine, source and target")
	}
	return m, nil
}
