package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// ReadJSON reads a value from a file.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	} else if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WriteJSON saves a value so that a crash leaves the old file or the new one, and a later reboot the new one.
func WriteJSON(path string, value any) error {
	err := tempfile.Replace(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
	if err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

// Flush puts a step's files on the disk, and returns their sizes. It leaves out the scratch folder.
func Flush(dir string) (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name == protocol.ScratchDir:
			return fs.SkipDir
		case entry.IsDir():
			return syncDir(path)
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file; a result must stand alone", path)
		case tempfile.IsDraft(name): // of an attempt that was killed
			return os.Remove(path)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		sizes[name] = info.Size()
		return syncFile(path)
	})
}

var fullText = regexp.MustCompile(`(?i)no space left on device|dis[kc] quota exceeded|not enough space on the disk`)

// Full reports whether an error comes from a full disk or quota. A plugin's errors arrive as text.
func Full(err error) bool {
	if err == nil {
		return false
	}
	return fullText.MatchString(err.Error())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func syncFile(path string) error {
	flag := os.O_RDONLY
	if runtime.GOOS == "windows" {
		flag = os.O_WRONLY
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot flush a folder
	}
	return syncFile(path)
}
