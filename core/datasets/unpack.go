package datasets

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An archive may unpack to maxRatio times its size, and spareBytes more. Text packs about 4 to 1.
const (
	maxRatio   = 200
	spareBytes = 16 << 20
)

// unpacker takes the wanted files from an archive. They get their names once all of it has been read.
type unpacker struct {
	dir    string
	wanted []string
	meter  meter
	staged []string
}

// unpack puts the wanted files of an archive in its folder. It does nothing to a file that is no archive.
func unpack(ctx context.Context, file *os.File, url string, wanted []string) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	u := &unpacker{dir: filepath.Dir(file.Name()), wanted: wanted, meter: meter{left: maxRatio*info.Size() + spareBytes,
		excess: fmt.Errorf("it unpacks to more than %d times its size", maxRatio), tick: ctx.Err}}
	if strings.HasSuffix(url, ".zip") {
		err = u.zip(file, info.Size())
	} else if strings.HasSuffix(url, ".tgz") || strings.HasSuffix(url, ".tar.gz") {
		err = u.tar(io.NewSectionReader(file, 0, info.Size()))
	}
	for _, path := range u.staged {
		if err == nil {
			err = os.Rename(path+".part", path)
		}
		os.Remove(path + ".part")
	}
	return err
}

func (u *unpacker) zip(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		to, err := u.place(member.Name, member.Mode().IsRegular())
		if err != nil {
			return err
		} else if to == "" {
			continue
		}
		in, err := member.Open()
		if err != nil {
			return err
		}
		u.meter.in = in
		if err := errors.Join(save(to, &u.meter), in.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) tar(file io.Reader) (err error) {
	if u.meter.in, err = gzip.NewReader(file); err != nil {
		return err
	}
	for archive := tar.NewReader(&u.meter); ; {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, &u.meter) // gzip's checksum comes last
			return err
		} else if err != nil {
			return err
		}
		to, err := u.place(member.Name, member.Typeflag == tar.TypeReg)
		if member.Size > u.meter.left {
			return u.meter.excess
		} else if err == nil && to != "" {
			err = save(to, archive)
		}
		if err != nil {
			return err
		}
	}
}

// place returns where to write a member, or "" if it is not wanted.
func (u *unpacker) place(name string, regular bool) (string, error) {
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	to := filepath.Join(u.dir, clean)
	switch {
	case path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../"):
		return "", fmt.Errorf("the path %q leaves the archive's folder", name)
	case !slices.Contains(u.wanted, clean):
		return "", nil
	case !regular:
		return "", fmt.Errorf("%s is not a regular file", name)
	case !slices.Contains(u.staged, to):
		u.staged = append(u.staged, to)
	}
	return to + ".part", os.MkdirAll(filepath.Dir(to), 0o777)
}
