package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// maxExpansion bounds the bytes that variables may add to one table, since they can double at each level.
const maxExpansion = 1 << 20

var (
	// placeholder matches {name}, and {{name}}, which stands for the text "{name}".
	placeholder = regexp.MustCompile(`\{\{[\pL_][\pL\pN_-]*\}\}|\{([\pL_][\pL\pN_-]*)\}`)
	varName     = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
)

// vars is the [vars] table.
type vars struct {
	fixed map[string]any
	sweep sweep
}

func (c *Config) readVars() error {
	table := c.root.Sub("vars")
	sweep, err := c.readSweep(table, nil)
	if err != nil {
		return err
	}
	c.vars = vars{table.Without("sweep").Values, sweep}
	for _, name := range c.vars.names() {
		if !varName.MatchString(name) {
			return table.Errorf(name, "a variable's name is made of letters, digits, - and _, and starts with a letter")
		}
	}
	for _, rule := range sweep.exclude {
		for _, name := range slices.Sorted(maps.Keys(rule)) {
			if !slices.Contains(c.vars.names(), name) {
				return table.Errorf("sweep.exclude", "unknown variable %q%s", name, Suggest(name, c.vars.names()))
			}
		}
	}
	return nil
}

func (v *vars) names() []string {
	names := slices.Sorted(maps.Keys(v.fixed))
	for _, axis := range v.sweep.axes {
		names = append(names, axis.Key)
	}
	return names
}

// excludes reports whether [vars] rules out the values that params gives to variables.
func (v *vars) excludes(params Params) bool {
	return v.sweep.excludes(v, params, func(name string) any {
		for _, p := range params {
			if p.Axis.Owner == nil && p.Axis.Key == name {
				return p.Value
			}
		}
		return v.fixed[name]
	})
}

// filling copies values and replaces each {name} in their strings. It notes the first obstacle and goes on.
type filling struct {
	vars   *vars
	params Params
	files  bool // the table is a system of [FilesEngine]

	open *Axis // a swept variable that params has no value for
	err  error
	at   []string // the key at which open or err arose

	active []string // the variables being expanded
	size   int
}

func (f *filling) table(table map[string]any, key []string) map[string]any {
	filled := make(map[string]any, len(table))
	for _, name := range slices.Sorted(maps.Keys(table)) {
		filled[name] = f.value(table[name], append(slices.Clip(key), name))
	}
	return filled
}

func (f *filling) value(value any, key []string) any {
	if len(f.active) > 0 {
		text, _ := value.(string)
		f.size += 1 + len(text)
	}
	switch value := value.(type) {
	case map[string]any:
		return f.table(value, key)
	case []any:
		filled := make([]any, len(value))
		for i, entry := range value {
			filled[i] = f.value(entry, key)
		}
		return filled
	case string:
		if match := placeholder.FindStringSubmatch(value); match == nil {
			return value
		} else if match[0] == value && match[1] != "" {
			return f.variable(match[1], key) // alone in its string, a variable keeps its type
		}
		return placeholder.ReplaceAllStringFunc(value, func(match string) string {
			inner := match[1 : len(match)-1]
			if inner[0] == '{' {
				return inner
			}
			return Format(f.variable(inner, key))
		})
	}
	return value
}

func (f *filling) variable(name string, key []string) any {
	fail := func(format string, args ...any) any {
		if f.err == nil && f.open == nil {
			f.err, f.at = fmt.Errorf(format, args...), key
		}
		return "{" + name + "}"
	}
	value := f.vars.fixed[name]
	if i := slices.IndexFunc(f.vars.sweep.axes, func(a *Axis) bool { return a.Key == name }); i >= 0 {
		p, ok := f.params.on(f.vars.sweep.axes[i])
		if !ok {
			if f.open == nil && f.err == nil {
				f.open, f.at = f.vars.sweep.axes[i], key
			}
			return ""
		}
		value = p.Axis.Values[p.Index]
	}
	switch {
	case f.err != nil:
		return "{" + name + "}"
	case value == nil && f.files && slices.Equal(key, []string{OutputsKey}) && (name == "name" || name == "test"):
		return "{" + name + "}"
	case value == nil:
		return fail("{%s} is not in [vars]%s", name, Suggest(name, f.vars.names()))
	case slices.Contains(f.active, name):
		return fail("{%s} is defined in terms of itself", name)
	case f.size > maxExpansion || len(f.active) >= maxDepth:
		return fail("variables nest more than %d deep or expand to more than %d bytes", maxDepth, maxExpansion)
	}
	f.active = append(f.active, name)
	defer func() { f.active = f.active[:len(f.active)-1] }()
	return f.value(value, key)
}
