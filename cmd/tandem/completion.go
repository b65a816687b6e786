package main

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/stem"
	"github.com/tandem-mt/tandem/filter/noise"
)

// addCompletion adds the command that writes completion scripts and, when such a script calls, the values that it offers.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	scripts, _, _ := root.Find([]string{"completion"})
	for _, shell := range scripts.Commands() {
		shell.Example = map[string]string{
			"bash": "  source <(tandem completion bash)", "zsh": "  source <(tandem completion zsh)", "fish": "  tandem completion fish | source",
			"powershell": "  tandem completion powershell | Out-String | Invoke-Expression"}[shell.Name()]
	}
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if cmd.Name() == cobra.ShellCompRequestCmd {
			components, _ := builtinService().Describe(context.Background()) // a fault shows when the command runs
			completer{components}.register(root)
		}
	}
}

type completer struct{ components []protocol.Component }

func (c completer) register(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := c.flag(cmd, flag); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // a command's own comes first
		}
	})
	if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
		cmd.ValidArgsFunction = c.argument
	}
	for _, sub := range cmd.Commands() {
		c.register(sub)
	}
}

func subcommand(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "tandem ") }

func (c completer) argument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if cmd.DisableFlagParsing && len(args) > 0 { // so cobra does not know that a flag wants its value
		var complete cobra.CompletionFunc
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if last := args[len(args)-1]; last == "--"+flag.Name || flag.Shorthand != "" && last == "-"+flag.Shorthand {
				complete = c.flag(cmd, flag)
			}
		})
		if complete != nil {
			return complete(cmd, args, typed)
		}
	}
	switch name := subcommand(cmd); {
	case name == "init" && slices.ContainsFunc(studyNames(), func(study string) bool { return strings.HasPrefix(study, typed) }):
		return studyNames(), cobra.ShellCompDirectiveDefault
	case name == "plugin list":
		return c.names(""), cobra.ShellCompDirectiveNoFileComp
	case len(args) > 0:
	case strings.Contains(cmd.Use, "CONFIG"):
		return []string{"toml"}, cobra.ShellCompDirectiveFilterFileExt // shells offer folders too
	case name == "init" || name == "translate" || cmd.Parent().Name() == "model" && name != "model import":
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return nil, cobra.ShellCompDirectiveDefault
}

// names lists the built-in components of a kind, or all, with their help.
func (c completer) names(kind protocol.Kind) (names []string) {
	for _, component := range c.components {
		if kind == "" || component.Kind == kind {
			names = append(names, cobra.CompletionWithDesc(component.Name, component.Help))
		}
	}
	return names
}

// flag returns nil for a flag that takes a file, or whose values cannot be listed.
func (c completer) flag(cmd *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	if placeholder, _ := pflag.UnquoteUsage(flag); strings.EqualFold(placeholder, "folder") {
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	} else if flag.Name == "set" && strings.Contains(cmd.Use, "CONFIG") {
		return c.settings
	} else if values := c.values(cmd, flag.Name); values != nil {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	return nil
}

func (c completer) values(cmd *cobra.Command, flag string) (values []string) {
	switch name := subcommand(cmd) + " --" + flag; {
	case flag == "lang" || strings.HasSuffix(flag, "-lang"):
		for _, base := range display.Supported.BaseLanguages() {
			if code := base.String(); len(code) == 2 {
				values = append(values, cobra.CompletionWithDesc(code, display.English.Languages().Name(language.Make(code))))
			}
		}
	case strings.HasSuffix(flag, "-stem"):
		return stem.Languages()
	case name == "init --study":
		return studyNames()
	case name == "noise --kind":
		return noise.Kinds()
	case name == "score --metrics":
		return strings.Split(scoreMetricNames, ", ")
	case name == "score --test-set" || name == "score --download":
		for _, entry := range datasets.List() {
			values = append(values, entry.Name)
		}
	case flag == "format" && slices.Contains([]string{"filter", "audit", "noise"}, subcommand(cmd)):
		return format.Names()
	case strings.HasPrefix(name, "align "):
		for field := range reflect.TypeFor[align.Options]().Fields() {
			if choices := field.Tag.Get("choices"); choices != "" && flagName(field.Tag.Get("toml")) == flag {
				return strings.Split(choices, ",")
			}
		}
	case subcommand(cmd) == "translate" || name == "model score --precision" || name == "model score --device":
		for _, engine := range c.components {
			for _, option := range engine.Decoder().Options {
				if flagName(option.Key) == flag {
					values = append(values, option.Choices...)
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(values)))
	default:
		return flagChoices[name]
	}
	return values
}

// flagChoices has the values that only a flag's help lists. A test holds them to it.
var flagChoices = map[string][]string{
	"lm build --layout": {"hashed", "compact"}, "lm compile --layout": {"hashed", "compact"}, "lm interpolate --layout": {"hashed", "compact"},
	"lm query --show": {"word", "sentence", "summary"}, "subword learn --kind": {"bpe", "unigram"},
	"score --tokenize": {"13a", "intl", "zh", "char", "none"}, "score --smooth-method": {"exp", "floor", "add-k", "none"}, "score --format": {"json", "text", "latex"},
}

// settings offers the keys that the config sets, and the other options of its systems' engines.
func (c completer) settings(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	if len(args) == 0 || !strings.HasSuffix(args[0], ".toml") {
		return nil, directive
	}
	cfg, err := config.Load(args[0], nil)
	if err != nil {
		return nil, directive
	}
	table := config.Table{Values: cfg.Values()}
	for key := range table.Flat() {
		keys = append(keys, key+"=")
	}
	for _, system := range cfg.Names(config.System) {
		for _, engine := range c.components {
			for _, option := range engine.Options {
				if engine.Kind == protocol.Engine && engine.Name == table.Text("system."+system+".engine") {
					keys = append(keys, "system."+system+"."+option.Key+"=")
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys))), directive
}
