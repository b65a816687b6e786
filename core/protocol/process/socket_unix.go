//go:build unix

package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const socketPrefix = "tandem-rpc"

// newSocketFolder makes a folder that only the user can enter, and holds a lock on it until remove is called.
// It first removes those of parents that were killed while a plugin started.
func newSocketFolder() (dir string, remove func(), err error) {
	root := socketRoot()
	// A folder that holds something has been locked already.
	left, _ := fs.Glob(os.DirFS(root), socketPrefix+"*/plugin-dir*")
	for _, name := range left {
		if lock, err := lockFolder(filepath.Join(root, filepath.Dir(name))); err == nil {
			_ = os.RemoveAll(lock.Name())
			lock.Close()
		}
	}
	if dir, err = os.MkdirTemp(root, socketPrefix); err != nil {
		return "", nil, err
	}
	lock, _ := lockFolder(dir) // where there are no locks, nothing is removed above
	return dir, func() {
		_ = os.RemoveAll(dir)
		lock.Close()
	}, nil
}

func lockFolder(dir string) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	} else if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// socketRoot returns the temporary folder, or /tmp if a socket's path in it could be too long.
func socketRoot() string {
	const longestPath = 103 // on macOS; Linux allows 107
	const added = len("/" + socketPrefix + "4294967295/plugin-dir4294967295/plugin4294967295")
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(dir)+added <= longestPath {
		return dir
	}
	return "/tmp"
}
