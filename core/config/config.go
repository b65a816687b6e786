// Package config reads the TOML file of an experiment and expands its sweeps into variants.
//
// It knows the file's frame: sections, variables, sweeps, selection and baselines. What the keys
// of a corpus or a system mean, and which of them name other items, is up to the caller.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/BurntSushi/toml"
)

// Section is a kind of item.
type Section string

// The sections that hold items.
const (
	Data   Section = "data"
	System Section = "system"
)

// Config is a checked config file, with any --set flags applied.
type Config struct {
	Path    string
	Plugins map[string]Plugin
	// Store is the folder for the results of steps; empty for the default.
	Store    string
	Executor Executor

	root  Table
	rank  map[string]int // of each dotted key in the file
	vars  vars
	items []*Item // corpora, then systems, each in the order of the file
}

// Plugin is a [plugin.NAME] table.
type Plugin struct {
	Table
	Command []string
	Files   []string
	SHA256  string        // if set, the checksum that the plugin must have
	Timeout time.Duration // if set, how long it may be silent
}

// Item is a [data.NAME] or [system.NAME] table.
type Item struct {
	Section Section
	Name    string

	table Table // with inherited keys, without the sweep
	sweep sweep
}

func (it *Item) String() string { return string(it.Section) + "." + it.Name }

// Load reads a config, from standard input if path is "-", and applies the KEY=VALUE settings in order. Every error is an *Error.
func Load(path string, settings []string) (*Config, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, settings)
}

// Parse is Load for text that is already in memory.
func Parse(path, text string, settings []string) (*Config, error) {
	src, err := parseSource(path, text)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		if err := src.set(setting); err != nil {
			return nil, err
		}
	}
	c := &Config{Path: path, rank: src.order()}
	c.root = Table{src.values, src, func(key []string) toml.Key { return key }}
	for _, stage := range []func() error{src.checkSetVars, c.checkFrame, c.readVars, c.readPlugins, c.readExecutor, c.readItems} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Resolve returns the file that a path in the config stands for.
func (c *Config) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

// Names returns the names of a section's items, sorted.
func (c *Config) Names(section Section) []string { return c.root.Sub(string(section)).Keys() }

// checkFrame checks the tables that are not items. The items check the values that they inherit.
func (c *Config) checkFrame() error {
	return cmp.Or(
		checkValues(c.root, nil, c.root.Values),
		c.root.Check(Schema{"source": Text, "target": Text, "seed": Any, "only": Texts, "vars": Subtable,
			"data": Subtable, "system": Subtable, "plugin": Subtable, "evaluate": Subtable, "store": Text, "executor": Subtable}),
		c.root.Sub("evaluate").Check(Schema{"test": Texts, "metrics": Any, "baseline": Any}))
}

// checkValues refuses what TOML has and no option can take.
func checkValues(root Table, key []string, value any) error {
	switch value := value.(type) {
	case time.Time:
		return root.errorAt(key, errors.New("no key takes a date or a time; put it in quotes"))
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return root.errorAt(key, fmt.Errorf("want a finite number, not %v", value))
		}
	case []any:
		for _, entry := range value {
			if err := checkValues(root, key, entry); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if err := checkValues(root, append(slices.Clip(key), name), value[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// named returns the names of a section's tables in the order of the file.
func (c *Config) named(section string) ([]string, error) {
	table := c.root.Sub(section)
	names := c.inFileOrder(section, table.Keys())
	for _, name := range names {
		if !Subtable.Accepts(table.Values[name]) {
			return nil, table.errorAt([]string{name}, fmt.Errorf("want a named table, such as [%s.NAME]", section))
		} else if name == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, table.errorAt([]string{name}, errors.New("a name must not be empty or hold control characters"))
		}
	}
	return names, nil
}

func (c *Config) inFileOrder(table string, keys []string) []string {
	slices.SortStableFunc(keys, func(a, b string) int { return c.rank[table+"."+a] - c.rank[table+"."+b] })
	return keys
}

func (c *Config) readPlugins() error {
	names, err := c.named("plugin")
	if err != nil {
		return err
	}
	c.Plugins = map[string]Plugin{}
	for _, name := range names {
		table := c.root.sub("plugin", name)
		fill := filling{vars: &c.vars}
		table = table.With(fill.table(table.Values, nil))
		if fill.open != nil {
			return table.errorAt(fill.at, fmt.Errorf("{%s} is swept, and a plugin cannot be", fill.open.Key))
		} else if fill.err != nil {
			return table.errorAt(fill.at, fill.err)
		} else if err := table.Check(Schema{"command": Texts, "files": Texts, "sha256": Text, "timeout_seconds": Natural}); err != nil {
			return err
		} else if len(table.Texts("command")) == 0 {
			return table.Errorf("", `needs a command, such as command = ["python3", "plugin.py"]`)
		}
		c.Plugins[name] = Plugin{table, table.Texts("command"), table.Texts("files"), table.Text("sha256"),
			time.Duration(min(table.Int("timeout_seconds"), math.MaxInt32)) * time.Second}
	}
	return nil
}

func (c *Config) readItems() error {
	for _, section := range []Section{Data, System} {
		names, err := c.named(string(section))
		if err != nil {
			return err
		}
		for _, name := range names {
			table := c.root.sub(string(section), name)
			it := &Item{Section: section, Name: name}
			if it.sweep, err = c.readSweep(table, it); err != nil {
				return err
			}
			c.inherit(it, table.Without("sweep"))
			c.items = append(c.items, it)
		}
	}
	if len(c.items) == 0 {
		return c.root.Errorf("", "nothing to do: the config has no [data.NAME] or [system.NAME] table")
	}
	return nil
}

// inherit completes an item's table from the top of the file and from [evaluate]. A corpus gets only
// the keys that it uses, so that a variable in one of the others does not multiply it.
func (c *Config) inherit(it *Item, own Table) {
	origins := map[string]toml.Key{}
	sets := func(key string) bool {
		return own.Has(key) || slices.ContainsFunc(it.sweep.axes, func(a *Axis) bool { return parts(a.Key)[0] == key })
	}
	takeAs := func(key string, from ...string) {
		if value := lookup(c.root.Values, from); value != nil && !sets(key) {
			own.Values[key], origins[key] = value, from
		}
	}
	take := func(from ...string) { takeAs(from[len(from)-1], from...) }
	if it.Section == Data && sets("tag") && !sets("source") {
		takeAs("tag_language", "source")
	}
	if it.Section == System || !sets("from") && !sets("languages") {
		take("source")
		take("target")
	}
	if it.Section == System || slices.ContainsFunc([]string{"noise", "filter", "sample", "split", "translate"}, sets) {
		take("seed")
	}
	if it.Section == System {
		take("evaluate", "test")
		take("evaluate", "metrics")
		take("evaluate", "baseline")
	}
	it.table = Table{own.Values, own.source, func(key []string) toml.Key {
		if len(key) == 0 {
			return own.origin(key)
		} else if from, ok := origins[key[0]]; ok {
			return slices.Concat(from, key[1:])
		}
		for _, axis := range it.sweep.axes {
			if hasPrefix(key, parts(axis.Key)) && !own.Has(strings.Join(key, ".")) || hasPrefix(parts(axis.Key), key) && !own.Has(key[0]) {
				return own.origin(slices.Concat([]string{"sweep"}, key))
			}
		}
		return own.origin(key)
	}}
}

// Inherits reports whether an item's key comes from the top of the file or from [evaluate].
func (it *Item) Inherits(key string) bool {
	return it.table.origin(parts(key))[0] != string(it.Section)
}
