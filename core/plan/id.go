package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/store"
)

// id tells things apart while a plan is built. Unlike a key it is never stored, so it is spared JSON,
// which would be most of the time that a large sweep takes. Each value is written with its type and length.
type id []byte

func (d id) sum() string {
	sum := sha256.Sum256(d)
	return hex.EncodeToString(sum[:])
}

func newID() id { return make(id, 0, 512) }

func (d id) number(kind byte, n uint64) id { return binary.AppendUvarint(append(d, kind), n) }

func (d id) texts(texts ...string) id {
	d = d.number('T', uint64(len(texts)))
	for _, text := range texts {
		d = append(d.number('s', uint64(len(text))), text...)
	}
	return d
}

func (d id) value(value any) id {
	switch value := value.(type) {
	case string:
		return d.texts(value)
	case int64:
		return d.number('i', uint64(value))
	case float64:
		return d.number('f', math.Float64bits(value))
	case bool:
		if value {
			return append(d, 'y')
		}
		return append(d, 'n')
	case []any:
		d = d.number('l', uint64(len(value)))
		for _, item := range value {
			d = d.value(item)
		}
		return d
	}
	return append(d, 'j').texts(store.Hash(value))
}

// sorted writes a map in the order of its keys.
func sorted[V any](d id, m map[string]V, write func(id, V) id) id {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	d = d.texts(keys...)
	for _, key := range keys {
		d = write(d, m[key])
	}
	return d
}

func (d id) options(options protocol.Values) id { return sorted(d, options, id.value) }

func (d id) losses(losses map[string][]protocol.LossUse) id {
	return sorted(d, losses, func(d id, uses []protocol.LossUse) id { return d.value(uses) })
}

func (d id) input(in input) id {
	d = d.texts(in.languages.Source, in.languages.Target).number('r', uint64(len(in.references)))
	for _, a := range append([]Artifact{in.path, in.source, in.target}, in.references...) {
		switch {
		case a.text != nil:
			d = d.texts(a.text.id)
		case a.step != nil:
			d = d.texts(a.step.id, a.file)
		default:
			d = d.texts()
		}
	}
	return d
}

// id is equal for inputs that are sure to be equal.
func (in input) id() string { return newID().input(in).sum() }

// id is equal for artifacts that are sure to be equal.
func (a Artifact) id() string { return input{path: a}.id() }

// identify returns what is equal for steps that do the same to the same inputs.
func (s *Step) identify() string {
	r := s.recipe
	d := newID().texts(r.Plugin, string(r.Kind), r.Component, r.Languages.Source, r.Languages.Target, r.Operation)
	return sorted(d.value(r.Model).options(r.Options).losses(r.Losses), s.inputs, id.input).sum()
}

func requestID(r protocol.PlanRequest) string {
	d := newID().texts(string(r.Kind), r.Component, r.Languages.Source, r.Languages.Target).texts(r.Given...).texts(r.Inputs...)
	return sorted(d.options(r.Options).losses(r.Losses), r.Referents, func(d id, r protocol.Referent) id {
		return d.texts(r.Engine, r.Languages.Source, r.Languages.Target)
	}).sum()
}
