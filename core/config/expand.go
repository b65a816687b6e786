package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxCombinations bounds the work on sweeps whose exclusions leave few variants.
const maxCombinations = 10 * MaxVariants

// Ref is a key's mention of another item.
type Ref struct {
	Key     string
	Section Section
	Name    string
	// Optional lets the name be something else, such as a path, if no item has it.
	Optional bool
}

// Linker returns the items that a table of the given section names.
type Linker func(Section, Table) ([]Ref, error)

// A system of FilesEngine scores the outputs that the path under OutputsKey matches. There, {test} and
// {name} are left as they are, unless [vars] defines them.
const (
	FilesEngine = "files"
	OutputsKey  = "outputs"
)

// Matcher returns the names of the outputs of such a system, each of which is a variant. With none, there is one variant.
type Matcher func(Table) ([]string, error)

// Variant is an item with one value on each of its axes, and its variables filled in.
type Variant struct {
	Table
	Item   *Item
	Params Params
	Match  string // the name that the Matcher gave it, which is also the parameter "name"
	// Baseline is what a system is compared with, or nil. With AgainstBest it is the top system on each test set.
	Baseline    *Choice
	AgainstBest bool

	links map[itemName]*Choice
}

// String returns "name" or "name[key=value,…]".
func (v *Variant) String() string { return label(v.Item, v.Params) }

func label(it *Item, params Params) string {
	if len(params) == 0 {
		return it.Name
	}
	return it.Name + "[" + params.String() + "]"
}

// Link returns what a name that the Linker reported stands for in this variant. A corpus may be
// named as "item.part", for a part of a split. The choice is nil for an optional name that is no item.
func (v *Variant) Link(section Section, name string) (choice *Choice, part string) {
	if choice = v.links[itemName{section, name}]; choice == nil {
		return nil, ""
	}
	return choice, strings.TrimPrefix(name[len(choice.Item.Name):], ".")
}

// get returns the value of a parameter, or else of a key.
func (v *Variant) get(key string) any {
	if value := v.Params.value(key); value != nil {
		return value
	}
	return v.Get(key)
}

// Choice is what other items see of an item: one variant, or those that its select chooses among.
type Choice struct {
	Item       *Item
	Params     Params // without the axis of the selection
	Candidates []*Variant
}

func (c *Choice) String() string { return label(c.Item, c.Params) }

// Expansion is an item with its variants.
type Expansion struct {
	Item     *Item
	Variants []*Variant
	Choices  []*Choice
}

type itemName struct {
	section Section
	name    string
}

type expander struct {
	*Config
	link    Linker
	match   Matcher
	matches map[*Item]*Axis
	byName  map[itemName]*Item
	done    map[*Item]*Expansion
	pending []*Item // the items being expanded, each waiting for the next

	variants, combinations int
}

// Expand returns the variants of every item: corpora, then systems, in the order of the file.
// An item is multiplied by its own axes, by the swept variables that it uses and by the variants of
// the items that it names; axes that it reaches along several ways count once.
// The key only leaves out the items that its systems do not need.
func (c *Config) Expand(link Linker, match Matcher) ([]*Expansion, error) {
	e := &expander{Config: c, link: link, match: match, matches: map[*Item]*Axis{},
		byName: map[itemName]*Item{}, done: map[*Item]*Expansion{}}
	for _, it := range c.items {
		e.byName[itemName{it.Section, it.Name}] = it
	}
	if err := e.expandWanted(); err != nil {
		return nil, err
	}
	// Pairing expands the baselines that were left out, which may have baselines of their own.
	var expansions []*Expansion
	for paired := map[*Item]bool{}; len(paired) < len(e.done); {
		expansions = nil
		for _, it := range c.items {
			x := e.done[it]
			if x == nil {
				continue
			}
			if expansions = append(expansions, x); !paired[it] {
				if err := e.pairBaselines(x); err != nil {
					return nil, err
				}
				paired[it] = true
			}
		}
	}
	return expansions, nil
}

// expandWanted expands the systems under the key only, or else every item.
func (e *expander) expandWanted() error {
	if !e.root.Has("only") {
		for _, it := range e.items {
			if _, err := e.expand(it); err != nil {
				return err
			}
		}
		return nil
	}
	names := e.root.Texts("only")
	if len(names) == 0 {
		return e.root.Errorf("only", "name a system, or leave the key out to run them all")
	}
	for _, name := range names {
		if _, err := e.follow(e.root, Ref{Key: "only", Section: System, Name: name}); err != nil {
			return err
		}
	}
	return nil
}

func (e *expander) expand(it *Item) (*Expansion, error) {
	if x := e.done[it]; x != nil {
		return x, nil
	}
	combinations := 1
	for _, axis := range it.sweep.axes {
		combinations = min(combinations*len(axis.Values), maxCombinations+1)
	}
	if combinations > maxCombinations || combinations > MaxVariants && it.sweep.exclude == nil {
		return nil, tooMany(it)
	}
	e.pending = append(e.pending, it)
	x := &Expansion{Item: it}
	keys := map[string]bool{} // those that an exclusion can name
	err := e.assign(it, it.table.Values, nil, func(v *Variant) error {
		v.Params.name(it)
		for _, rule := range it.sweep.exclude {
			for _, key := range slices.AppendSeq(v.Params.names(), maps.Keys(rule)) {
				keys[key] = keys[key] || v.get(key) != nil
			}
		}
		if !it.sweep.excludes(&e.vars, v.Params, v.get) && !e.vars.excludes(v.Params) {
			x.Variants = append(x.Variants, v)
			e.variants++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !keys[key] {
			maps.DeleteFunc(keys, func(_ string, known bool) bool { return !known })
			return nil, it.sweep.table.Errorf("exclude", "%q is not swept%s", key, Suggest(key, slices.Collect(maps.Keys(keys))))
		}
	}
	if len(x.Variants) == 0 {
		return nil, it.table.Errorf("", "the exclusions leave no variant")
	}
	e.pending, e.done[it] = e.pending[:len(e.pending)-1], x
	return x, x.group()
}

func tooMany(it *Item) error {
	return it.table.Errorf("", "too many variants: a config may have %d, out of %d combinations before exclusions", MaxVariants, maxCombinations)
}

// assign goes through the values of the item's own axes, then those of the variables that it uses.
func (e *expander) assign(it *Item, values map[string]any, params Params, yield func(*Variant) error) error {
	var axis *Axis
	fill := filling{vars: &e.vars, params: params, files: it.Section == System && values["engine"] == FilesEngine}
	var filled map[string]any
	if len(params) < len(it.sweep.axes) {
		axis = it.sweep.axes[len(params)]
	} else {
		filled = fill.table(values, nil)
		axis = fill.open
	}
	if axis != nil {
		for i, value := range axis.Values {
			next := values
			if axis.Owner != nil {
				swept, err := overlay(values, parts(axis.Key), 0, value, true)
				if err != nil {
					return it.sweep.table.Errorf(axis.Key, "%w", err)
				}
				next = swept.(map[string]any)
			}
			if err := e.assign(it, next, params.union(Param{Axis: axis, Index: i}), yield); err != nil {
				return err
			}
		}
		return nil
	}

	for i, p := range params {
		params[i].Value = fill.value(p.Axis.Values[p.Index], parts(p.Axis.Key))
	}
	table := it.table.With(filled)
	refs, err := e.link(it.Section, table)
	// An engine that does not exist explains more than the variables that it might have defined.
	mistake, _ := errors.AsType[*Error](err)
	if noEngine := mistake != nil && strings.HasSuffix(mistake.Key, ".engine"); fill.err != nil && !noEngine {
		return table.errorAt(fill.at, fill.err)
	} else if err != nil {
		return err
	}
	refs = slices.DeleteFunc(refs, func(ref Ref) bool { return ref.Optional && e.byName[itemName{ref.Section, ref.Name}] == nil })
	targets := make([]*Expansion, len(refs))
	for i, ref := range refs {
		if targets[i], err = e.follow(table, ref); err != nil {
			return err
		}
	}
	v := Variant{Table: table, Item: it, Params: params, links: map[itemName]*Choice{}}
	if fill.files {
		return e.eachMatch(v, func(v *Variant) error { return e.join(v, refs, targets, yield) })
	}
	return e.join(&v, refs, targets, yield)
}

// eachMatch multiplies a variant by the names of its outputs.
func (e *expander) eachMatch(v Variant, yield func(*Variant) error) error {
	names, err := e.match(v.Table)
	if err != nil {
		return err
	} else if len(names) == 0 {
		return yield(&v)
	}
	if e.matches[v.Item] == nil {
		e.matches[v.Item] = &Axis{Owner: v.Item, Key: "name"}
	}
	axis, params := e.matches[v.Item], v.Params
	for _, v.Match = range names {
		i := slices.Index(axis.Values, any(v.Match))
		if i < 0 {
			i, axis.Values = len(axis.Values), append(axis.Values, v.Match)
		}
		v.Params = params.union(Param{Axis: axis, Index: i, Value: v.Match})
		if err := yield(&v); err != nil {
			return err
		}
	}
	return nil
}

// join pairs a variant with the choices of the items that it names, wherever their shared axes agree.
func (e *expander) join(v *Variant, refs []Ref, targets []*Expansion, yield func(*Variant) error) error {
	if len(refs) == 0 || len(targets[0].Choices) > 1 {
		if e.combinations++; e.combinations > maxCombinations || e.variants >= MaxVariants {
			return tooMany(v.Item)
		}
	}
	if len(refs) == 0 {
		return yield(&Variant{Table: v.Table, Item: v.Item, Params: slices.Clone(v.Params), Match: v.Match, links: maps.Clone(v.links)})
	}
	for _, choice := range targets[0].Choices {
		if choice.Params.agree(v.Params) {
			next := *v
			next.Params = v.Params.union(choice.Params...)
			next.links[itemName{refs[0].Section, refs[0].Name}] = choice
			if err := e.join(&next, refs[1:], targets[1:], yield); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow expands the item that ref names.
func (e *expander) follow(from Table, ref Ref) (*Expansion, error) {
	it := e.byName[itemName{ref.Section, ref.Name}]
	if dot := strings.LastIndexByte(ref.Name, '.'); it == nil && ref.Section == Data && dot > 0 && dot+1 < len(ref.Name) {
		it = e.byName[itemName{Data, ref.Name[:dot]}]
	}
	if it == nil {
		return nil, from.Errorf(ref.Key, "there is no [%s.%s]%s", ref.Section, ref.Name, Suggest(ref.Name, e.Names(ref.Section)))
	}
	if i := slices.Index(e.pending, it); i >= 0 {
		var cycle strings.Builder
		for _, member := range e.pending[i:] {
			fmt.Fprintf(&cycle, "%s -> ", member)
		}
		return nil, from.Errorf(ref.Key, "items depend on each other in a cycle: %s%s", &cycle, it)
	}
	return e.expand(it)
}
