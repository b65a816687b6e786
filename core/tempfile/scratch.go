package tempfile

import (
	"errors"
	"os"
)

// A Scratch is a file that is removed on Close. Where an open file can lose its name, as on Unix,
// not even a killed process leaves it behind.
type Scratch struct {
	*os.File
	unlinked bool
}

// NewScratch makes a file in dir, or in [Dir] if dir is empty.
func NewScratch(dir, prefix string) (*Scratch, error) {
	if dir == "" {
		dir = Dir()
	}
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	return &Scratch{file, os.Remove(file.Name()) == nil}, nil
}

// Close closes and removes the file.
func (s *Scratch) Close() error {
	if s.unlinked {
		return s.File.Close()
	}
	return errors.Join(s.File.Close(), os.Remove(s.Name()))
}
