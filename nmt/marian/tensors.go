package marian

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/nmt/marian/internal/weights"
	"github.com/tandem-mt/tandem/nmt/network"
)

// place is where a weight and a bias lie in a Transformer.
type place struct {
	side     string // "encoder" or "decoder"
	layer    int    // from 0
	sublayer string // "self", "cross" or "feed_forward"
	part     string // attention's "q", "k", "v" or "o"; the feed-forward "1" or "2"; or "norm"
}

// dialect is a format's way to store the layers.
type dialect struct {
	names      func(place) (weight, bias string)
	transposed bool // matrices are [out x in]
}

// link says that one of Tandem's tensors is some of a checkpoint's, each [rows x cols], side by side.
type link struct {
	ours       string
	theirs     []string
	rows, cols int
	matrix     bool
}

// links lists the tensors of a post-norm Transformer's layers.
func (d dialect) links(a network.Architecture) (links []link) {
	add := func(at place, name string, in, out int, parts ...string) {
		prefix := fmt.Sprintf("%s.%d.%s.%s", at.side, at.layer, at.sublayer, name)
		weight := link{ours: prefix + ".weight", rows: in, cols: out, matrix: true}
		if name == "norm" {
			weight = link{ours: prefix + ".gain", rows: 1, cols: out}
		}
		bias := link{ours: prefix + ".bias", rows: 1, cols: out}
		for _, at.part = range parts {
			w, b := d.names(at)
			weight.theirs, bias.theirs = append(weight.theirs, w), append(bias.theirs, b)
		}
		links = append(links, weight, bias)
	}
	side := func(name string, layers int, sublayers ...string) {
		for layer := range layers {
			for _, sublayer := range sublayers {
				at, width := place{side: name, layer: layer, sublayer: sublayer}, a.Width
				switch sublayer {
				case "self":
					add(at, "in", width, width, "q", "k", "v")
					add(at, "out", width, width, "o")
				case "cross":
					add(at, "in", width, width, "q")
					add(at, "memory", width, width, "k", "v")
					add(at, "out", width, width, "o")
				default:
					add(at, "in", width, a.FeedForward, "1")
					add(at, "out", a.FeedForward, width, "2")
				}
				add(at, "norm", 1, width, "norm")
			}
		}
	}
	side("encoder", a.EncoderLayers, "self", "feed_forward")
	side("decoder", a.DecoderLayers, "self", "cross", "feed_forward")
	return links
}

// store hands out a checkpoint's tensors, each once. After the first fault it hands out empty ones.
type store struct {
	path     string
	tensors  map[string]network.Tensor
	metadata map[string]string
	err      error
}

func openStore(path string) (*store, error) {
	file, err := weights.Read(path)
	s := &store{path: path, tensors: file.Tensors, metadata: file.Metadata}
	for _, name := range file.Integers {
		if !strings.HasSuffix(name, ".position_ids") { // 0, 1, 2…
			s.fail("the tensor %.200s holds integers, and weights must be floats", name)
		}
	}
	return s, err
}

func (s *store) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s: %s", s.path, fmt.Sprintf(format, args...))
	}
}

func (s *store) has(name string) bool {
	_, ok := s.tensors[name]
	return ok
}

// take returns a tensor [rows x cols]. A single row may be stored as a vector.
func (s *store) take(name string, rows, cols int) table {
	t, ok := s.tensors[name]
	delete(s.tensors, name)
	switch {
	case !ok:
		s.fail("the tensor %s is missing", name)
	case !slices.Equal(t.Shape, []int{rows, cols}) && (rows != 1 || !slices.Equal(t.Shape, []int{cols})):
		s.fail("the tensor %s has the shape %v, and the settings call for [%d %d]", name, t.Shape, rows, cols)
	case !network.Finite(t.Data):
		s.fail("the tensor %s holds a value that is not finite", name)
	}
	if s.err != nil {
		return table{cols: 1}
	}
	return table{t.Data, cols}
}

// layers takes the layers' tensors, and returns them in Tandem's layout.
func (s *store) layers(d dialect, a network.Architecture) map[string]network.Tensor {
	tensors := map[string]network.Tensor{}
	for _, l := range d.links(a) {
		var blocks []table
		for _, name := range l.theirs {
			if l.matrix && d.transposed {
				blocks = append(blocks, s.take(name, l.cols, l.rows).transposed())
			} else {
				blocks = append(blocks, s.take(name, l.rows, l.cols))
			}
		}
		if s.err != nil {
			return nil
		}
		tensors[l.ours] = sideBySide(blocks).tensor()
	}
	return tensors
}

// finish returns the first fault, or refuses a tensor that was not taken.
func (s *store) finish() error {
	if len(s.tensors) > 0 {
		s.fail("the tensor %.200s is unknown", slices.Min(slices.Collect(maps.Keys(s.tensors))))
	}
	return s.err
}
