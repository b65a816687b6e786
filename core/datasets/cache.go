package datasets

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-mt/tandem/core/download"
)

// Cache is a folder of datasets, laid out as sacreBLEU's is. Several processes may use it at once.
// Files that it holds are used as they are, with no connection made.
type Cache struct {
	Dir string // default: $TANDEM_DATA, or else tandem/data in the user's cache folder
	// Mirror stands for "https://" in every address. Default: $TANDEM_MIRROR.
	Mirror   string
	MaxBytes int64         // of a download; default 128 GiB
	Patience time.Duration // how long a server may send nothing; default a minute
	Log      *slog.Logger  // may be nil
}

// folder returns the place of a set's files.
func (c Cache) folder(set Set) (string, error) {
	dir := cmp.Or(c.Dir, os.Getenv("TANDEM_DATA"))
	if dir == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("set TANDEM_DATA to a folder for datasets: %w", err)
		}
		dir = filepath.Join(caches, "tandem", "data")
	}
	return filepath.Join(dir, filepath.FromSlash(set.Name), "raw"), nil
}

// savedAs returns the name that a download has in the set's folder.
func (s Set) savedAs(d Download) string {
	return strings.ReplaceAll(s.Name, "/", "_") + "." + path.Base(d.URL)
}

// Holds reports whether a set can be opened without downloading or unpacking anything.
func (c Cache) Holds(set Set) bool {
	dir, err := c.folder(set)
	return err == nil && !slices.ContainsFunc(set.savedFiles(), func(name string) bool { return !exists(filepath.Join(dir, name)) })
}

// savedFiles returns the names that the set's files have in its folder.
func (s Set) savedFiles() (names []string) {
	for _, file := range s.Files {
		_, name := tsvColumn(file)
		if i := slices.IndexFunc(s.From, func(d Download) bool { return path.Base(d.URL) == name }); i >= 0 {
			name = s.savedAs(s.From[i])
		}
		names = append(names, name)
	}
	return names
}

// fetch makes sure that a set's files are there, and returns their paths.
func (c Cache) fetch(ctx context.Context, set Set) (paths []string, _ error) {
	dir, err := c.folder(set)
	if err != nil {
		return nil, err
	}
	names := set.savedFiles()
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	missing := func() []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return exists(filepath.Join(dir, name)) })
	}
	if len(missing()) == 0 {
		return paths, nil // the folder may be read-only
	} else if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	for _, d := range set.From {
		if len(missing()) == 0 {
			break
		} else if err := c.obtain(ctx, d, filepath.Join(dir, set.savedAs(d)), missing()); err != nil {
			return nil, fmt.Errorf("%s: %w", set.Name, err)
		}
	}
	if lacking := missing(); len(lacking) > 0 {
		return nil, fmt.Errorf("%s: the downloads in %s do not hold %s", set.Name, dir, lacking[0])
	}
	return paths, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// obtain unpacks the wanted files of a download. A new one gets its name only after it has proved sound.
func (c Cache) obtain(ctx context.Context, d Download, saved string, wanted []string) error {
	if exists(saved) {
		if err := d.use(ctx, saved, wanted); err != nil {
			return fmt.Errorf("%s: %w; delete it to download it again", saved, err)
		}
		return nil
	}
	url, part := d.URL, saved+".part"
	if mirror := cmp.Or(c.Mirror, os.Getenv("TANDEM_MIRROR")); mirror != "" {
		url = strings.TrimSuffix(mirror, "/") + "/" + strings.TrimPrefix(url, "https://")
	}
	if c.Log != nil {
		c.Log.Info("downloading", "url", url, "to", saved)
	}
	defer os.Remove(part)
	if err := download.File(ctx, url, part, download.Options{MaxBytes: cmp.Or(c.MaxBytes, 128<<30), Patience: c.Patience}); err != nil {
		return fmt.Errorf("download %s: %w; to work offline, save that file as %s", url, err, saved)
	} else if err := d.use(ctx, part, wanted); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return os.Rename(part, saved)
}

// use checks a download's file, and unpacks the wanted files beside it.
func (d Download) use(ctx context.Context, path string, wanted []string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if d.MD5 != "" {
		hash := md5.New()
		if _, err := io.Copy(hash, file); err != nil {
			return err
		} else if got := hex.EncodeToString(hash.Sum(nil)); got != d.MD5 {
			return fmt.Errorf("its MD5 checksum is %s and should be %s", got, d.MD5)
		}
	}
	return unpack(ctx, file, d.URL, wanted)
}

// meter fails a reader that gives too much, and calls tick after each read.
type meter struct {
	in     io.Reader
	left   int64
	excess error
	tick   func() error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.in.Read(p)
	if m.left -= int64(n); m.left < 0 {
		return 0, m.excess
	}
	return n, cmp.Or(m.tick(), err)
}

func save(path string, in io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, in)
	return cmp.Or(err, file.Sync(), file.Close())
}
