package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// modelFolder returns the model in the folder that a table names under key.
func (b *builder) modelFolder(table config.Table, key, name string) (Artifact, protocol.Referent, error) {
	dir := b.config.Resolve(name)
	m, err := manifest.Read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no [system.%s] and no folder %s%s", name, dir, config.Suggest(name, b.config.Names(config.System)))
	}
	if err != nil {
		return Artifact{}, protocol.Referent{}, table.Errorf(key, "%v", err)
	}
	return b.text(&text{id: "folder " + dir, name: dir, path: filepath.Join(dir, manifest.File), dir: dir, blame: blamer(table, key)}),
		protocol.Referent{Languages: protocol.Languages{Source: m.Source, Target: m.Target}, Engine: m.Engine}, nil
}

// copyFolder hashes the files of a model folder, and copies them unless to is empty. It follows links to files.
func copyFolder(ctx context.Context, from, to string) (map[string]store.File, error) {
	files := map[string]store.File{}
	return files, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if entry.IsDir() && name == protocol.ScratchDir {
			return fs.SkipDir
		} else if entry.IsDir() {
			return nil
		}
		path := filepath.Join(from, name)
		if info, err := os.Stat(path); err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		if to == "" {
			files[name], err = store.Describe(path)
		} else {
			files[name], err = copyFile(path, filepath.Join(to, name))
		}
		return err
	})
}

func copyFile(from, to string) (file store.File, _ error) {
	in, err := os.Open(from)
	if err != nil {
		return file, err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return file, err
	}
	err = writeFile(to, func(w io.Writer) (err error) {
		file, err = store.Copy(w, in)
		return err
	})
	return file, err
}
