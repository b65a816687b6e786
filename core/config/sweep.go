package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// MaxVariants is the most variants that the items of one config may have together.
const MaxVariants = 10_000

// Axis is one swept key.
type Axis struct {
	Owner  *Item // nil for a variable
	Key    string
	Values []any
}

// Param is the value that a variant has on one axis.
type Param struct {
	Name  string // the axis's key, after its owner's name if the variant has two axes with that key
	Axis  *Axis
	Index int
	Value any // Axis.Values[Index], with its variables filled in
}

// Params tell a variant from the others of its item: its own axes first, then those that it inherits.
type Params []Param

// String returns "key=value,key=value".
func (ps Params) String() string {
	entries := make([]string, len(ps))
	for i, p := range ps {
		entries[i] = p.Name + "=" + Format(p.Value)
	}
	return strings.Join(entries, ",")
}

func (ps Params) on(axis *Axis) (Param, bool) {
	for _, p := range ps {
		if p.Axis == axis {
			return p, true
		}
	}
	return Param{}, false
}

// value returns the value of the parameter with the given name, or nil.
func (ps Params) value(name string) any {
	for _, p := range ps {
		if p.Name == name {
			return p.Value
		}
	}
	return nil
}

func (ps Params) names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// agree reports whether two variants have the same values on the axes that they share.
func (ps Params) agree(other Params) bool {
	for _, p := range ps {
		if q, shared := other.on(p.Axis); shared && q.Index != p.Index {
			return false
		}
	}
	return true
}

// within reports whether other has all of ps.
func (ps Params) within(other Params) bool {
	return all(ps, func(p Param) bool { q, ok := other.on(p.Axis); return ok && q.Index == p.Index })
}

// union adds the axes of other that ps lacks.
func (ps Params) union(other ...Param) Params {
	ps = slices.Clone(ps)
	for _, p := range other {
		if _, shared := ps.on(p.Axis); !shared {
			ps = append(ps, p)
		}
	}
	return ps
}

// name gives each parameter its name, as seen from the item.
func (ps Params) name(it *Item) {
	for i, p := range ps {
		ps[i].Name = p.Axis.Key
		clash := slices.ContainsFunc(ps, func(q Param) bool { return q.Axis != p.Axis && q.Axis.Key == p.Axis.Key })
		if clash && p.Axis.Owner == nil {
			ps[i].Name = "vars." + p.Axis.Key
		} else if clash && p.Axis.Owner != it {
			ps[i].Name = p.Axis.Owner.String() + "." + p.Axis.Key
		}
	}
}

// sweep is the sweep table of an item or of [vars].
type sweep struct {
	table   Table
	axes    []*Axis
	exclude []map[string]any // by dotted key
}

func (c *Config) readSweep(owner Table, it *Item) (sweep, error) {
	s := sweep{table: owner.Sub("sweep")}
	if owner.Has("sweep") && s.table.Values == nil {
		return s, owner.Errorf("sweep", "want keys with lists of values, such as sweep.seed = [1, 2]")
	}
	lists := flatten(s.table.Without("exclude").Values)
	for _, key := range c.inFileOrder(strings.Join(s.table.origin(nil), "."), slices.Sorted(maps.Keys(lists))) {
		values, _ := lists[key].([]any)
		if len(values) == 0 || slices.Contains(strings.Split(key, "."), "") {
			return s, s.table.Errorf(key, "want a key and a list of one or more values, not %s", protocol.Format(lists[key]))
		} else if first := parts(key)[0]; first == "sweep" || first == "select" && it != nil {
			return s, s.table.Errorf(key, "%s cannot be swept", first)
		} else if owner.Has(key) && (it == nil || !Subtable.Accepts(owner.Get(key))) {
			return s, s.table.Errorf(key, "%s is both set and swept", key)
		}
		seen := map[string]bool{}
		for _, value := range values {
			if seen[Format(value)] {
				return s, s.table.Errorf(key, "%s is listed twice", protocol.Format(value))
			}
			seen[Format(value)] = true
		}
		s.axes = append(s.axes, &Axis{it, key, values})
	}
	for _, entry := range s.table.List("exclude") {
		table, _ := entry.(map[string]any)
		rule := flatten(table)
		if len(rule) == 0 {
			return s, s.table.Errorf("exclude", "want tables of swept keys and values, such as [{ seed = 2 }]")
		}
		s.exclude = append(s.exclude, rule)
	}
	return s, s.checkExcludedValues()
}

// checkExcludedValues finds misspelt values. After a flag has narrowed the sweep, a rule may well name one that is gone.
func (s sweep) checkExcludedValues() error {
	for _, rule := range s.exclude {
		for _, axis := range s.axes {
			value, named := rule[axis.Key]
			if !named || slices.ContainsFunc(axis.Values, func(v any) bool { return same(v, value) }) ||
				placeholder.MatchString(Format(value)+Format(axis.Values)) {
				continue
			}
			key := s.table.origin(parts(axis.Key))
			if !slices.ContainsFunc(s.table.source.flags, func(f flag) bool { return hasPrefix(key, f.key) }) {
				return s.table.Errorf("exclude", "%s is not among the values of %s, %s", protocol.Format(value), axis.Key, protocol.Format(axis.Values))
			}
		}
	}
	return nil
}

// excludes reports whether a rule, with its variables filled in, matches the values that get returns.
func (s sweep) excludes(vars *vars, params Params, get func(key string) any) bool {
	return slices.ContainsFunc(s.exclude, func(rule map[string]any) bool {
		fill := filling{vars: vars, params: params}
		return matches(fill.table(rule, nil), get) && fill.open == nil
	})
}

func matches(rule map[string]any, get func(key string) any) bool {
	for key, value := range rule {
		if !same(value, get(key)) {
			return false
		}
	}
	return true
}
