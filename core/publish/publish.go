// Package publish keeps the files that a run leaves for people in step with its results.
//
// A ledger records what was written. A file is replaced or deleted only if it still holds exactly
// that; any other file that is in the way, or out of date, is moved to a folder beside the outputs.
package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/lease"
	"github.com/tandem-mt/tandem/core/store"
)

const (
	ledgerFile = ".published.json"
	locksDir   = ".locks"
	tempFile   = ".published.tmp"
	asideDir   = "set-aside"
	format     = 1
	// smallFile is the size up to which a published file is read on every run, whatever its date.
	smallFile = 1 << 20
)

// File is an output.
type File struct {
	Path string // slash-separated, inside the output folder
	store.File
	From string // the file to copy; if empty, Data
	Data []byte
}

// Bytes returns an output that holds data.
func Bytes(path string, data []byte) File {
	file, _ := store.Copy(io.Discard, bytes.NewReader(data)) // neither end can fail
	return File{Path: path, File: file, Data: data}
}

type ledger struct {
	Format int              `json:"format"`
	Files  map[string]entry `json:"files"`
}

type entry struct {
	store.File
	Modified int64 `json:"modified"` // in nanoseconds; 0 until the file is in place
}

type folder struct {
	dir    string
	ledger ledger
	saved  map[string]entry
	aside  string // made when first needed
	notify func(message string)
}

// Sync makes files, in their order, the outputs in dir: those of earlier calls that are not among them
// are withdrawn. It tells notify of each file that it sets aside. Several processes may call it at once.
func Sync(ctx context.Context, dir string, files []File, notify func(message string)) error {
	holder, err := lease.Open(filepath.Join(dir, locksDir))
	if err != nil {
		return err
	}
	defer holder.Close()
	lock, err := holder.Lock(ctx, "publish")
	if err != nil {
		return err
	}
	defer lock.Unlock()
	f := &folder{dir: dir, notify: notify}
	if err := f.load(); err != nil {
		return err
	}

	wanted := map[string]bool{}
	for _, file := range files {
		wanted[file.Path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(f.ledger.Files)) {
		if !wanted[path] {
			if _, err := f.clear(path, nil); err != nil {
				return err
			}
			f.prune(path)
		}
	}
	var missing []File
	for _, file := range files {
		if current, err := f.clear(file.Path, &file.File); err != nil {
			return err
		} else if !current {
			missing, f.ledger.Files[file.Path] = append(missing, file), entry{File: file.File}
		}
	}
	// The ledger goes first, so that after a crash every file that was written is known as ours.
	if err := f.save(); err != nil {
		return err
	}
	for _, file := range missing {
		if err := errors.Join(ctx.Err(), f.write(file)); err != nil {
			return err
		}
	}
	return f.save()
}

// CheckInputs refuses inputs that are outputs in dir, since [Sync] may withdraw or replace them.
func CheckInputs(dir string, inputs []string) error {
	f := &folder{dir: dir}
	if err := f.load(); err != nil {
		return err
	}
	bySize := map[int64][]fs.FileInfo{}
	for name := range f.ledger.Files {
		if info, err := os.Stat(f.path(name)); err == nil {
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
	}
	for _, path := range inputs {
		info, err := os.Stat(path)
		if err != nil {
			return err
		} else if slices.ContainsFunc(bySize[info.Size()], func(output fs.FileInfo) bool { return os.SameFile(info, output) }) {
			return fmt.Errorf("the config reads %s, an earlier output that a run in %s would remove; copy it elsewhere, or choose another --out", path, dir)
		}
	}
	return nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) load() error {
	f.ledger = ledger{format, map[string]entry{}}
	data, err := os.ReadFile(f.path(ledgerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &f.ledger); err != nil || f.ledger.Format != format || f.ledger.Files == nil {
		return fmt.Errorf("%s is damaged or from a newer Tandem; delete it, and the outputs beside it that you do not need", f.path(ledgerFile))
	}
	maps.DeleteFunc(f.ledger.Files, func(path string, _ entry) bool { return !filepath.IsLocal(path) })
	f.saved = maps.Clone(f.ledger.Files)
	return nil
}

func (f *folder) save() error {
	if maps.Equal(f.saved, f.ledger.Files) {
		return nil
	}
	data, err := json.MarshalIndent(f.ledger, "", " ")
	if err != nil {
		return err
	}
	f.saved = maps.Clone(f.ledger.Files)
	_, err = f.place(Bytes(ledgerFile, data))
	return err
}

func (f *folder) write(file File) error {
	info, err := f.place(file)
	if err == nil {
		f.ledger.Files[file.Path] = entry{file.File, info.ModTime().UnixNano()}
	}
	return err
}

// place writes a file under a temporary name and renames it.
func (f *folder) place(file File) (fs.FileInfo, error) {
	var from io.Reader = bytes.NewReader(file.Data)
	if file.From != "" {
		source, err := os.Open(file.From)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		from = source
	}
	path := f.path(file.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	top := file.Path[:strings.Index(file.Path, "/")+1] // it may be on another disk
	temp, err := os.Create(f.path(top + tempFile))
	if err != nil {
		return nil, err
	}
	defer os.Remove(temp.Name())
	copied, err := store.Copy(temp, from)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return nil, err
	} else if copied != file.File {
		return nil, fmt.Errorf("%s has changed since its step wrote it; delete it, and the step will run again", file.From)
	} else if err := os.Rename(temp.Name(), path); err != nil {
		return nil, err
	}
	return os.Stat(path)
}
