package align

// A model file is the magic string, a version, sections and the CRC-32 of all that precedes it.

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/tempfile"
)

const (
	magic   = "tandem-align\n"
	version = 1
)

var errDamaged = errors.New("the alignment model is truncated or damaged")

// stored is a model as flat arrays.
type stored struct {
	options []byte // JSON
	tension []float64
	sizes   []uint32     // by source word: the number of its cells
	targets []int32      // by cell, ascending within a row
	probs   [2][]float32 // by direction and cell
	words   [2][]byte    // by side, each ended by LF
	null    [2][]float32
	classes [2][]uint16 // empty for the fast model
	jumps   [2][]float32
}

func (s *stored) sections() []section {
	all := []section{array[byte]{&s.options}, array[float64]{&s.tension}, array[uint32]{&s.sizes}, array[int32]{&s.targets}}
	for d := range 2 {
		all = append(all, array[float32]{&s.probs[d]}, array[byte]{&s.words[d]}, array[float32]{&s.null[d]},
			array[uint16]{&s.classes[d]}, array[float32]{&s.jumps[d]})
	}
	return all
}

// WriteTo writes the model in the format that [Read] and [Load] take.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	options, err := json.Marshal(m.options)
	if err != nil {
		return 0, err
	}
	s := stored{options: options, tension: m.tension[:], null: m.table.null}
	for _, r := range m.table.rows {
		cells := slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return c.target == unknown })
		slices.SortFunc(cells, func(a, b cell) int { return int(a.target - b.target) })
		s.sizes = append(s.sizes, uint32(len(cells)))
		for _, c := range cells {
			s.targets = append(s.targets, c.target)
			s.probs[forward], s.probs[reverse] = append(s.probs[forward], c.p[forward]), append(s.probs[reverse], c.p[reverse])
		}
	}
	for d, vocab := range m.vocab {
		for word := range int32(vocab.Len()) {
			s.words[d] = append(append(s.words[d], vocab.Word(word)...), '\n')
		}
		if j := m.jumps[d]; j != nil {
			s.classes[d] = j.class
			for _, probs := range j.probs {
				s.jumps[d] = append(s.jumps[d], probs[:]...)
			}
		}
	}
	data := appendSections(binary.LittleEndian.AppendUint32([]byte(magic), version), s.sections())
	n, err := w.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	return int64(n), err
}

// Save writes the model to a file, which is replaced only once the new one is complete.
func (m *Model) Save(path string) error { return tempfile.Save(path, m) }

// Load reads the model in a file.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model that [Model.WriteTo] wrote, which may have been compressed since.
func Read(in io.Reader) (*Model, error) {
	r, err := corpus.Decompress(in)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	const header, trailer = len(magic) + 4, 4
	var buffer bytes.Buffer
	if _, err := buffer.ReadFrom(io.LimitReader(r, int64(header))); err != nil {
		return nil, err
	}
	if buffer.Len() < header || !bytes.HasPrefix(buffer.Bytes(), []byte(magic)) {
		return nil, errors.New("not a Tandem alignment model")
	}
	if v := binary.LittleEndian.Uint32(buffer.Bytes()[len(magic):]); v != version {
		return nil, fmt.Errorf("the alignment model has format version %d, and this program reads version %d", v, version)
	}
	if _, err := buffer.ReadFrom(r); err != nil {
		return nil, err
	}
	data, end := buffer.Bytes(), buffer.Len()-trailer
	if end < header || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	var s stored
	if !readSections(data[header:end], s.sections()) {
		return nil, errDamaged
	}
	return s.model()
}

// model checks everything that aligning relies on.
func (s *stored) model() (*Model, error) {
	var options Options
	if json.Unmarshal(s.options, &options) != nil || len(s.tension) != 2 {
		return nil, errDamaged
	}
	m, err := newModel(options)
	if err != nil {
		return nil, err
	}
	m.tension, m.table.null = [2]float64(s.tension), s.null
	for d, vocab := range m.vocab {
		for word := range strings.Lines(string(s.words[d])) {
			vocab.Add(strings.TrimSuffix(word, "\n"))
		}
		sound := vocab.Len() == len(s.null[1-d]) && len(s.probs[d]) == len(s.targets) &&
			within(s.tension, minTension, maxTension) && within(s.probs[d], 0, 1) && within(s.null[d], 0, 1)
		if !sound {
			return nil, errDamaged
		}
		if options.Model == HMM {
			classes := len(s.jumps[d]) / (band + 1)
			if classes < wordClasses || classes > maxClasses || len(s.classes[d]) != vocab.Len() ||
				!within(s.classes[d], 0, uint16(classes-1)) || !within(s.jumps[d], minJump, 1) {
				return nil, errDamaged
			}
			m.jumps[d] = &jumps{s.classes[d], make([][band + 1]float32, classes)}
			for class := range classes {
				copy(m.jumps[d].probs[class][:], s.jumps[d][class*(band+1):])
			}
		}
	}
	if len(s.sizes) != m.vocab[source].Len() || !within(s.targets, 0, int32(m.vocab[target].Len()-1)) {
		return nil, errDamaged
	}
	var builder rowBuilder
	var cells []cell
	k := 0
	for _, size := range s.sizes {
		cells = cells[:0]
		for range size {
			if k == len(s.targets) || len(cells) > 0 && s.targets[k] <= s.targets[k-1] {
				return nil, errDamaged
			}
			cells = append(cells, cell{s.targets[k], [2]float32{s.probs[forward][k], s.probs[reverse][k]}})
			k++
		}
		m.table.rows = append(m.table.rows, builder.build(cells, nil))
	}
	return m, nil
}

// within reports whether every value lies between low and high, which NaN does not.
func within[T uint16 | int32 | float32 | float64](values []T, low, high T) bool {
	return len(values) == 0 || slices.Min(values) >= low && slices.Max(values) <= high
}
