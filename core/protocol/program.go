package protocol

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"
)

// Builtin is the name of the plugin that holds Tandem's own components.
const Builtin = "builtin"

// Program says how to start a plugin that the host has found and hashed. It is plain data, which works
// as JSON in any process that sees the same files.
type Program struct {
	Name    string
	Command []string // the absolute path of a program, and its arguments
	Dir     string   // the folder that it runs in
	// Stamps describes, by path, the files that were hashed.
	Stamps map[string]Stamp
	// Timeout is how long the plugin may go without an answer or a report. If it is 0, the limit
	// depends on what the plugin does meanwhile.
	Timeout time.Duration
}

// Stamp tells whether a file has been edited.
type Stamp struct {
	Size, Modified int64
	// Changed and Checksum find an edit that kept the size and the date. They are 0 if unknown, as on the wire.
	Changed  int64
	Checksum uint32
}

// NewStamp returns a file's stamp.
func NewStamp(info os.FileInfo) Stamp {
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// ReadStamped copies a file to w, and returns its stamp in full.
func ReadStamped(w io.Writer, path string) (Stamp, error) {
	file, err := os.Open(path)
	if err != nil {
		return Stamp{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Stamp{}, err
	}
	stamp, sum := NewStamp(info), crc32.New(crc32.MakeTable(crc32.Castagnoli))
	stamp.Changed = changeTime(path)
	_, err = io.Copy(io.MultiWriter(w, sum), file)
	stamp.Checksum = sum.Sum32()
	return stamp, err
}

func (s Stamp) fits(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != s.Size || info.ModTime().UnixNano() != s.Modified {
		return false
	} else if s.Changed == 0 || s.Changed == changeTime(path) {
		return true
	}
	now, err := ReadStamped(io.Discard, path) // it may only have a new link or owner, or be another machine's copy
	return err == nil && now.Checksum == s.Checksum
}

// CheckUnchanged keeps the results of an edited plugin from being stored under its old identity.
func (p Program) CheckUnchanged() error {
	for path, then := range p.Stamps {
		if !then.fits(path) {
			return fmt.Errorf("plugin %s: %s has changed since the run began; run again", p.Name, path)
		}
	}
	return nil
}
