package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// Plugin is a source of components.
type Plugin struct {
	Name     string
	Identity string // changes whenever its results might
	// Program lets another process start the plugin. It is zero for one that lives in this process.
	Program protocol.Program
	// Start connects to a new instance, which stop ends. There is one for planning and one for each step that runs.
	Start func(ctx context.Context) (service protocol.Service, stop func(), err error)
	// Planner, if set, is the same plugin within this process. It then does the planning, which spares a large sweep a call for each variant.
	// That of the built-in plugin also runs the metrics that read no training corpus.
	Planner protocol.Service
	// OnGPU, if set, returns the plugin that carries out those of its steps that ask for a GPU.
	OnGPU func() (Plugin, error)
}

// component is an engine, a metric or the like, with the plugin that provides it.
type component struct {
	protocol.Component
	plugin  Plugin
	service protocol.Service // until planning ends; nil if its plugin did not start
	fault   error            // why its plugin could not plan it; its steps fail with this
}

// catalog holds the components of all plugins.
type catalog struct {
	components map[protocol.Kind]map[string]*component
	plans      map[string]protocol.Plan // by the hash of the request
	stops      []func()
	host       string           // the identity of the host's own steps
	broken     map[string]error // by name, the plugins of the config that could not describe themselves
	// install adds a component of an installed plugin, if there is one.
	install func(kind protocol.Kind, name string) error
}

func openCatalog(ctx context.Context, cfg *config.Config, options Options) (*catalog, error) {
	plugins := options.Plugins
	c := &catalog{components: map[protocol.Kind]map[string]*component{}, plans: map[string]protocol.Plan{}, host: plugins[0].Identity,
		broken: map[string]error{}}
	c.components[protocol.Engine] = map[string]*component{config.FilesEngine: {plugin: Plugin{Name: "tandem"}, Component: FilesEngine()}}
	for i, plugin := range plugins {
		err := c.describe(ctx, cfg, plugin, nil)
		if _, clash := errors.AsType[*config.Error](err); err != nil && !clash && i > 0 && !options.DryRun && ctx.Err() == nil {
			c.broken[plugin.Name] = err
		} else if err != nil {
			c.close()
			return nil, err
		}
	}
	c.install = func(kind protocol.Kind, name string) error {
		if options.Installed == nil || name == "" {
			return nil
		}
		plugin, err := options.Installed(ctx, kind, name)
		if plugin == nil {
			return err
		}
		return c.describe(ctx, cfg, *plugin, func(d protocol.Component) bool { return d.Kind == kind && d.Name == name })
	}
	return c, nil
}

// describe adds a plugin's components: all of them, or those that are wanted.
func (c *catalog) describe(ctx context.Context, cfg *config.Config, plugin Plugin, wanted func(protocol.Component) bool) error {
	service := plugin.Planner
	if service == nil {
		started, stop, err := plugin.Start(ctx)
		if err != nil {
			return err
		}
		service, c.stops = started, append(c.stops, stop)
	}
	described, err := service.Describe(ctx)
	for _, d := range described {
		if wanted != nil && !wanted(d) {
			continue
		}
		if c.components[d.Kind] == nil {
			c.components[d.Kind] = map[string]*component{}
		}
		if other := c.components[d.Kind][d.Name]; other != nil {
			clash := fmt.Errorf("plugin %s provides the %s %q, and so does plugin %s", plugin.Name, d.Kind, d.Name, other.plugin.Name)
			if table, ok := cfg.Plugins[plugin.Name]; ok {
				return table.Errorf("", "%w", clash)
			}
			return clash
		}
		c.components[d.Kind][d.Name] = &component{Component: d, plugin: plugin, service: service}
	}
	return err
}

func (c *catalog) close() {
	for _, stop := range c.stops {
		stop()
	}
}

// find returns the component that the table names under key.
func (c *catalog) find(kind protocol.Kind, table config.Table, key string) (*component, error) {
	var unasked error
	if name := table.Text(key); c.components[kind][name] == nil {
		if name != "" && len(c.broken) > 0 { // an installed plugin must not answer for a broken one
			return c.standIn(kind, name), nil
		}
		unasked = c.install(kind, name)
	}
	if found := c.components[kind][table.Text(key)]; found != nil {
		return found, nil
	}
	known := "no plugin provides any " + string(kind)
	if len(c.components[kind]) > 0 {
		known = "there are " + strings.Join(slices.Sorted(maps.Keys(c.components[kind])), ", ")
	}
	if unasked != nil {
		known += "\namong the installed plugins: " + unasked.Error()
	}
	if !table.Has(key) {
		return nil, table.Errorf("", "needs the key %s, which names the %s; %s", key, kind, known)
	}
	return nil, table.Errorf(key, "unknown %s %s; %s", kind, protocol.Format(table.Get(key)), known)
}

// references returns the items that a table of the component's options names.
func (c *component) references(options config.Table, prefix string) (refs []config.Ref) {
	for _, option := range c.Options {
		switch option.Type {
		case protocol.Corpus:
			refs = append(refs, mentions(options, prefix, option.Key, config.Data)...)
		case protocol.System:
			for _, ref := range mentions(options, prefix, option.Key, config.System) {
				ref.Optional = true // it may be a model folder
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func mentions(table config.Table, prefix, key string, section config.Section) (refs []config.Ref) {
	for _, name := range table.Texts(key) {
		if name != "" {
			refs = append(refs, config.Ref{Key: prefix + key, Section: section, Name: name})
		}
	}
	return refs
}

// resolve checks a table of options and completes it. hostKeys are the other keys that the table could have held.
func (c *component) resolve(options config.Table, seed any, hostKeys ...string) (protocol.Values, error) {
	given := protocol.Values(options.Flat())
	if c.fault != nil && c.service == nil {
		return given, nil
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if _, known := c.Option(key); known {
			continue
		}
		keys := slices.Clone(hostKeys)
		for _, option := range c.Options {
			keys = append(keys, option.Key)
		}
		if config.Subtable.Accepts(given[key]) && slices.ContainsFunc(keys, func(k string) bool { return strings.HasPrefix(k, key+".") }) {
			delete(given, key) // an empty table, such as [system.NAME.decode]
			continue
		}
		return nil, options.Errorf(key, "unknown key of %s %s%s", c.Kind, c.Name, config.Suggest(key, keys))
	}
	if _, seeded := c.Option(protocol.SeedKey); seeded && seed != nil && given[protocol.SeedKey] == nil {
		given[protocol.SeedKey] = seed
	}
	values, err := c.Resolve(given)
	return values, locate(options, err)
}

// locate gives a plugin's complaint about an option its place in the config.
func locate(options config.Table, err error) error {
	if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
		return options.Errorf(fault.Key, "%s", fault.Reason)
	}
	return err
}
