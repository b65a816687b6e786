package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/core/store"
)

// clear makes way at a path, unless the file there already holds what is wanted.
func (f *folder) clear(name string, want *store.File) (current bool, _ error) {
	written, ours := f.ledger.Files[name]
	delete(f.ledger.Files, name)
	if obstacle := f.obstacle(name); obstacle != "" && want != nil {
		return false, f.setAside(obstacle, "was not written by Tandem")
	} else if obstacle != "" {
		return false, nil
	}
	path := f.path(name)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var holds store.File
	modified := info.ModTime().UnixNano()
	switch {
	case !info.Mode().IsRegular():
	case want != nil && written == entry{*want, modified} && info.Size() == want.Size && want.Size > smallFile:
		holds = *want // size and date are trusted to leave a file alone, never to remove one
	default:
		if holds, err = store.Describe(path); err != nil {
			return false, err
		}
	}
	switch {
	case want != nil && holds == *want:
		if ours { // a user's file stays theirs, whatever it holds
			f.ledger.Files[name] = entry{holds, modified}
		}
		return true, nil
	case ours && holds == written.File:
		return false, os.Remove(path)
	case ours:
		return false, f.setAside(name, "was changed after Tandem wrote it")
	}
	return false, f.setAside(name, "was not written by Tandem")
}

// obstacle returns the file or link that stands where an output needs a folder, if there is one. What lies
// behind a link is the user's, unless it is a folder at the top, such as systems, that was put on another disk.
func (f *folder) obstacle(name string) string {
	stat := os.Stat
	for i, r := range name {
		if r != '/' {
			continue
		} else if info, err := stat(f.path(name[:i])); err != nil {
			break
		} else if !info.IsDir() {
			return name[:i]
		}
		stat = os.Lstat
	}
	return ""
}

func (f *folder) setAside(name, reason string) error {
	if err := os.MkdirAll(f.path(asideDir), 0o777); err != nil {
		return err
	}
	for n := 1; f.aside == ""; n++ {
		dir := f.path(fmt.Sprintf("%s/%d", asideDir, n))
		if err := os.Mkdir(dir, 0o777); err == nil {
			f.aside = dir
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	to := filepath.Join(f.aside, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	} else if err := os.Rename(f.path(name), to); err != nil {
		return err
	}
	f.notify(fmt.Sprintf("%s %s; it is now %s", f.path(name), reason, to))
	return nil
}

// prune removes the folders around a withdrawn file that are now empty.
func (f *folder) prune(name string) {
	if f.obstacle(name) != "" {
		return
	}
	for dir := filepath.Dir(filepath.FromSlash(name)); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(f.path(dir)); err != nil || !info.IsDir() || os.Remove(f.path(dir)) != nil {
			return
		}
	}
}
