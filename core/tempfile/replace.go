// Package tempfile makes files that appear only when they are whole, and files that vanish after use.
package tempfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A draft of NAME is called NAME, marker, and so many random letters.
const (
	marker  = ".tandem-tmp-"
	letters = 8
)

// A Replacement is written beside a file and takes its place on Commit. So a failure or a crash
// leaves the old file, and on Unix a program that has that one mapped goes on working.
//
// A symbolic link is followed, and the old file's permissions are kept. A pipe or a device
// cannot be replaced, and is written directly.
type Replacement struct {
	file *os.File
	path string // empty if file is the destination itself
}

// Create starts a replacement for path. Defer Close, and call Commit on success.
func Create(path string) (*Replacement, error) {
	r, err := create(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok { // it may name the draft
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	return r, nil
}

func create(path string) (*Replacement, error) {
	old, err := os.Stat(path)
	exists := err == nil
	switch {
	case path == "":
		return nil, errors.New("the file's name is empty")
	case exists && !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &Replacement{file: file}, err
	case exists:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(path+marker+rand.Text()[:letters], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil && exists {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	return &Replacement{file, path}, err
}

func (r *Replacement) Write(p []byte) (int, error) { return r.file.Write(p) }

// Commit gives the file its name. It removes the drafts that killed writers of the same file have
// left, so of two that run at once the slower one may fail.
func (r *Replacement) Commit() error {
	if r.path == "" {
		return r.file.Close()
	}
	if err := cmp.Or(r.file.Sync(), r.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(r.file.Name(), r.path); err != nil {
		return err
	}
	dir, name := filepath.Split(r.path)
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), name+marker); ok && len(rest) == letters {
			os.Remove(dir + entry.Name())
		}
	}
	return nil
}

// Close discards the file unless it was committed.
func (r *Replacement) Close() {
	if r.file.Close(); r.path != "" {
		os.Remove(r.file.Name())
	}
}

// Replace makes what write writes the content of path, unless write fails.
func Replace(path string, write func(io.Writer) error) error {
	r, err := Create(path)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := write(r.file); err != nil {
		return err
	}
	return r.Commit()
}

// Save is Replace for content that can write itself.
func Save(path string, content io.WriterTo) error {
	return Replace(path, func(w io.Writer) error {
		_, err := content.WriteTo(w)
		return err
	})
}

// Check returns the error that Create would, and changes nothing. Call it before long work.
func Check(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // its reader would take a trial for an empty file
	}
	r, err := Create(path)
	if err == nil {
		r.Close()
	}
	return err
}

// IsDraft reports whether a name is that of a replacement which has not been committed.
func IsDraft(name string) bool {
	return len(name) > letters && strings.HasSuffix(name[:len(name)-letters], marker)
}
