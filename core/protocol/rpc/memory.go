package rpc

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/edsrzf/mmap-go"
)

// MemoryVariable names the environment variable that gives a loss's process the descriptor, or on Windows
// the handle, of the file that it shares with the engine.
const MemoryVariable = "TANDEM_SHARED_MEMORY"

// Memory is a file that an engine and a loss both map. It grows with the largest chunk.
type Memory struct {
	File   *os.File
	mapped mmap.MMap
}

func inheritedMemory() (*Memory, error) {
	descriptor, err := strconv.ParseUint(os.Getenv(MemoryVariable), 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", MemoryVariable, err)
	}
	return &Memory{File: os.NewFile(uintptr(descriptor), "shared memory")}, nil
}

// Bytes returns the start of the memory. What it returned before may no longer be mapped.
func (m *Memory) Bytes(size int) ([]byte, error) {
	if size <= len(m.mapped) {
		return m.mapped[:size], nil
	}
	if err := m.unmap(); err != nil {
		return nil, err
	}
	info, err := m.File.Stat()
	if err == nil && info.Size() < int64(size) {
		err = m.File.Truncate(int64(size + size/2)) // pages that are never touched cost nothing
	}
	if err == nil {
		m.mapped, err = mmap.Map(m.File, mmap.RDWR, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of shared memory: %w", size, err)
	}
	return m.mapped[:size], nil
}

func (m *Memory) unmap() error {
	if m.mapped == nil {
		return nil
	}
	return m.mapped.Unmap()
}

// Close unmaps and closes the file.
func (m *Memory) Close() error { return errors.Join(m.unmap(), m.File.Close()) }
