package lm

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// A binary file is a header, a shape for each order, the CRC-32 of both, and then the model's
// sections, each starting at a multiple of sectionAlign. Numbers are little-endian.
const (
	magic         = "TandemLM"
	formatVersion = 1
	sectionAlign  = 64
	kenLMMagic    = "mmap lm "
)

type header struct {
	Magic    [len(magic)]byte
	Version  uint32
	Layout   Layout
	Order    uint32
	TextSize uint32 // of the vocabulary
	Checksum uint32 // CRC-32 of the sections
}

// A section is one of a model's arrays, with the size that the header implies.
type section struct {
	data *[]byte
	size int
}

func (m *Model) sections(textSize int) []section {
	words := int(m.levels[1].Count)
	all := []section{{&m.vocab.slots, slotSize * vocabularySlots(words)}, {&m.vocab.offsets, 4 * (words + 1)}, {&m.vocab.text, textSize}}
	for n := 1; n <= m.Order(); n++ {
		l := &m.levels[n]
		all = append(all, section{&l.data, l.dataSize()},
			section{&l.prob.book, 4 * int(l.Prob.Book)}, section{&l.backoff.book, 4 * int(l.Backoff.Book)})
		if m.layout == Compact && n < m.Order() {
			all = append(all, section{&l.groups, groupsSize(l.Nodes)})
		}
	}
	return all
}

func (m *Model) checksum() (sum uint32) {
	for _, s := range m.sections(len(m.vocab.text)) {
		sum = crc32.Update(sum, crc32.IEEETable, *s.data)
	}
	return sum
}

// WriteTo writes the model as a binary file.
func (m *Model) WriteTo(w io.Writer) (written int64, err error) {
	// Append fails only on types without a fixed size.
	head, _ := binary.Append(nil, le, header{[len(magic)]byte([]byte(magic)), formatVersion, m.layout,
		uint32(m.Order()), uint32(len(m.vocab.text)), m.checksum()})
	for _, l := range m.levels[1:] {
		head, _ = binary.Append(head, le, l.shape)
	}
	parts := [][]byte{le.AppendUint32(head, crc32.ChecksumIEEE(head))}
	at := len(parts[0])
	for _, s := range m.sections(len(m.vocab.text)) {
		padding := -at & (sectionAlign - 1)
		parts = append(parts, make([]byte, padding), *s.data)
		at += padding + s.size
	}
	for _, part := range parts {
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Save writes the model as a binary file. A file at path is replaced only once the new one is whole.
func (m *Model) Save(path string) error { return tempfile.Save(path, m) }

// Open maps a binary model into memory, or reads an ARPA file; "-" is standard input. Either may be
// compressed or come through a pipe, and a binary model is then read into memory.
// It checks a binary file's header and size; [Model.Verify] checks the rest.
func Open(ctx context.Context, path string) (*Model, error) {
	if path == corpus.Stdin {
		return read(ctx, os.Stdin, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		var start [len(magic)]byte
		if _, err := file.ReadAt(start[:], 0); err == nil && string(start[:]) == magic {
			return mapFile(file)
		}
	}
	return read(ctx, file, path)
}

// read takes a model in either format from a stream.
func read(ctx context.Context, r io.Reader, name string) (*Model, error) {
	plain, err := corpus.Decompress(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer plain.Close()
	in := bufio.NewReader(plain)
	start, err := in.Peek(len(magic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: %w", name, err)
	case string(start) == kenLMMagic:
		return nil, fmt.Errorf("%s is in KenLM's binary format: give the ARPA file that it was made from", name)
	case string(start) != magic:
		return ReadARPA(ctx, in, name)
	}
	var m *Model
	data, err := io.ReadAll(in)
	if err == nil {
		m, err = decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func mapFile(file *os.File) (*Model, error) {
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	preferHugePages(data)
	m, err := decode(data)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name(), err), data.Unmap())
	}
	m.mappings = []mmap.MMap{data}
	return m, nil
}

// decode returns a model whose arrays are slices of a binary file.
func decode(data []byte) (*Model, error) {
	damaged := errors.New("the binary model's header is truncated or damaged")
	r := bytes.NewReader(data)
	var h header
	if binary.Read(r, le, &h) != nil {
		return nil, damaged
	}
	if h.Version != formatVersion {
		return nil, fmt.Errorf("the binary model has format version %d, and this program reads version %d", h.Version, formatVersion)
	}
	if h.Layout > Compact || h.Order < 1 || h.Order > MaxOrder {
		return nil, damaged
	}
	shapes := make([]shape, h.Order)
	var sum uint32
	if binary.Read(r, le, shapes) != nil || binary.Read(r, le, &sum) != nil {
		return nil, damaged
	}
	at := len(data) - r.Len()
	if sum != crc32.ChecksumIEEE(data[:at-4]) || shapes[0].Count < markers || shapes[0].Count != shapes[0].Nodes {
		return nil, damaged
	}
	for i, s := range shapes {
		if h.Layout == Hashed && i > 0 && s.Nodes%bucketSize != 0 {
			return nil, damaged
		}
		if s.Nodes < max(s.Count, 1) || s.Nodes > maxNodes || max(s.Prob.Bits, s.Backoff.Bits, s.ChildBits) > 32 {
			return nil, damaged
		}
	}
	levels, fits := arrange(h.Layout, shapes)
	if !fits {
		return nil, damaged
	}
	m := &Model{layout: h.Layout, vocab: &vocabulary{}, levels: levels}
	for _, s := range m.sections(int(h.TextSize)) {
		start := at + -at&(sectionAlign-1)
		if at = start + s.size; at <= len(data) {
			*s.data = data[start:at:at]
		}
	}
	if at != len(data) {
		return nil, fmt.Errorf("the binary model is truncated or damaged: it has %d bytes and should have %d", len(data), at)
	}
	m.verify = func() error {
		if m.checksum() != h.Checksum {
			return errors.New("the binary model is damaged: its checksum is wrong")
		}
		return nil
	}
	return m, nil
}

// Verify reads the whole of a binary file and compares its checksum. Scoring with a damaged file
// never crashes, but it may be wrong; verify a model before converting or interpolating it.
func (m *Model) Verify() error {
	if m.verify == nil {
		return nil
	}
	return m.verify()
}
