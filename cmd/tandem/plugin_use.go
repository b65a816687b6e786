package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/plugins/builtin"
)

// pluginFlags lets a stand-alone command use a component of any plugin:
//
//	plugins := addPluginFlags(cmd)
//	…
//	filter, err := plugins.open(ctx, protocol.Filter, kind)
//	defer filter.close()
//	dir, err := filter.run(cmd, pluginJob{…})
type pluginFlags struct {
	command  string
	settings []string
}

func addPluginFlags(cmd *cobra.Command) *pluginFlags {
	f := &pluginFlags{}
	cmd.Flags().StringVar(&f.command, "plugin", "", "use the plugin that `COMMAND` starts; an installed one is found without this")
	cmd.Flags().StringArrayVar(&f.settings, "set", nil, "set an option that tandem plugin list shows, as `KEY=VALUE`; may be repeated")
	return f
}

// commandSpec reads a command line's name for a plugin: a program, an installed plugin's name, or a program
// and its arguments, as words of their own or with spaces between them.
func commandSpec(words ...string) launcher.Spec {
	if _, err := os.Stat(words[0]); len(words) == 1 && err != nil {
		words = strings.Fields(words[0])
	}
	name := strings.Join(words, " ")
	if spec, installed := launcher.Find(name); installed {
		return spec
	}
	return launcher.Spec{Name: name, Command: words}
}

// openPlugin is a running plugin, or the built-ins in this process.
type openPlugin struct {
	service    protocol.Service
	components []protocol.Component
	stop       func()
	identity   string // empty for the built-ins
}

func openBuiltin(ctx context.Context) (openPlugin, error) {
	service := builtin.NewService(newCUDA())
	components, err := service.Describe(ctx)
	return openPlugin{service, components, func() {}, ""}, err
}

func startPlugin(ctx context.Context, plugin *launcher.Plugin) (openPlugin, error) {
	process, err := plugin.Start(ctx)
	if err != nil {
		return openPlugin{}, err
	}
	components, err := process.Describe(ctx)
	if err != nil {
		process.Close()
	}
	return openPlugin{process, components, process.Close, plugin.Identity}, err
}

func startCommand(ctx context.Context, command string) (openPlugin, error) {
	plugin, err := launcher.Open(commandSpec(command))
	if err != nil {
		return openPlugin{}, usageError{err}
	}
	return startPlugin(ctx, plugin)
}

// names lists the components of a kind.
func (p openPlugin) names(kind protocol.Kind) (names []string) {
	for _, c := range p.components {
		if c.Kind == kind {
			names = append(names, c.Name)
		}
	}
	return names
}

// openComponent is a component whose plugin runs until close is called.
type openComponent struct {
	protocol.Component
	openPlugin
	settings []string
	scratch  string // holds the inputs and results of its steps
}

// errNoComponent is the cause of a usageError that says which components there are.
var errNoComponent = errors.New("there is no")

// open finds a component: in the plugin of --plugin if there is one, else among the built-ins, else in an
// installed plugin. With --plugin, an empty name stands for that plugin's only component of the kind.
func (f *pluginFlags) open(ctx context.Context, kind protocol.Kind, name string) (*openComponent, error) {
	var plugin openPlugin
	var err, unasked error
	if f.command != "" {
		plugin, err = startCommand(ctx, f.command)
	} else if plugin, err = openBuiltin(ctx); err == nil && !slices.Contains(plugin.names(kind), name) {
		var provider *launcher.Plugin
		if provider, unasked = launcher.Provider(ctx, kind, name); provider != nil {
			plugin, err = startPlugin(ctx, provider)
		}
	}
	if err != nil {
		return nil, err
	}
	names := plugin.names(kind)
	if name == "" && f.command != "" && len(names) == 1 {
		name = names[0]
	}
	for _, c := range plugin.components {
		if c.Kind == kind && c.Name == name {
			return &openComponent{Component: c, openPlugin: plugin, settings: f.settings}, nil
		}
	}
	plugin.stop()
	known := fmt.Sprintf("want %s, or name the program that has it with --plugin", strings.Join(names, ", "))
	if f.command != "" {
		known = fmt.Sprintf("%s has %q", f.command, names)
	}
	return nil, usageError{errors.Join(fmt.Errorf("%w %s %q: %s", errNoComponent, kind, name, known), unasked)}
}

// close ends the plugin, and removes the results of its steps.
func (c *openComponent) close() {
	c.stop()
	_ = os.RemoveAll(c.scratch)
}

// parseSettings reads the texts of options by their keys, and then the values of --set.
func parseSettings(c protocol.Component, texts map[string]string, settings []string) (protocol.Values, error) {
	given := map[string]string{}
	maps.Copy(given, texts)
	for _, setting := range settings {
		key, text, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: want KEY=VALUE", setting)
		}
		given[key] = text
	}
	values := protocol.Values{}
	for key, text := range given {
		option, _ := c.Option(key)
		values[key] = parseOption(option, text)
	}
	return values, nil
}
