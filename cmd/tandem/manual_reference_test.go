package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/internal/manual"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

const (
	repository = "../.."
	regenerate = "go test ./cmd/tandem -run ManualReference -update"
	// generatedMark ends the written part of a page.
	generatedMark = "<!-- The rest is generated: " + regenerate + " -->\n"
)

func manualPages(t *testing.T) []*manual.Page {
	pages, err := manual.Read(os.DirFS(repository))
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func manualPage(t *testing.T, path string) *manual.Page {
	pages := manualPages(t)
	i := slices.IndexFunc(pages, func(page *manual.Page) bool { return page.Path == path })
	if i < 0 {
		t.Fatal("the manual lacks", path)
	}
	return pages[i]
}

// TestManualReference holds the lists of options and commands to their declarations.
func TestManualReference(t *testing.T) {
	components, err := builtinService().Describe(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for path, generated := range map[string]string{
		"docs/options.md":  optionsPage(append(components, plan.FilesEngine())),
		"docs/commands.md": commandsPage(rootCommand()),
	} {
		written, present, marked := strings.Cut(manualPage(t, path).Source, generatedMark)
		switch {
		case !marked:
			t.Errorf("%s lacks the line %s", path, generatedMark)
		case *update:
			if err := os.WriteFile(filepath.Join(repository, path), []byte(written+generatedMark+generated), 0o666); err != nil {
				t.Error(err)
			}
		case present != generated:
			t.Errorf("%s is out of date; run %s", path, regenerate)
		}
	}
}

// markdown keeps help texts from being read as markup.
var markdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "[", `\[`, "\n", "; ").Replace

func inCode(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

func tableRow(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func tableHead(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "\n| %s |\n%s|\n", strings.Join(cells, " | "), strings.Repeat("|---", len(cells)))
}

// optionsPage has a table for each engine, and one for each other kind of component.
func optionsPage(components []protocol.Component) string {
	w := new(strings.Builder)
	byKind := map[protocol.Kind][]protocol.Component{}
	for _, c := range components {
		byKind[c.Kind] = append(byKind[c.Kind], c)
	}
	for _, engine := range byKind[protocol.Engine] {
		engineOptions(w, engine)
	}
	for _, kind := range protocol.Kinds() {
		if kind != protocol.Engine {
			kindOptions(w, kind, byKind[kind])
		}
	}
	return w.String()
}

func engineOptions(w io.Writer, engine protocol.Component) {
	fmt.Fprintf(w, "\n## Engine `%s`\n\n%s.\n", engine.Name, markdown(strings.ToUpper(engine.Help[:1])+engine.Help[1:]))
	tableHead(w, "key", "values", "default", "meaning")
	for _, option := range engine.Options {
		tableRow(w, optionCells(option)...)
	}
	if len(engine.Presets) > 0 {
		tableHead(w, "preset", "changes")
	}
	for _, name := range slices.Sorted(maps.Keys(engine.Presets)) {
		var settings []string
		for _, key := range slices.Sorted(maps.Keys(engine.Presets[name])) {
			settings = append(settings, inCode(key+" = "+protocol.Format(engine.Presets[name][key])))
		}
		tableRow(w, inCode(name), strings.Join(settings, ", "))
	}
}

// kindOptions lists the options that all components of a kind share just once.
func kindOptions(w io.Writer, kind protocol.Kind, components []protocol.Component) {
	shared := func(option protocol.Option) bool {
		return !slices.ContainsFunc(components, func(c protocol.Component) bool {
			own, _ := c.Option(option.Key)
			return !reflect.DeepEqual(own, option)
		})
	}
	fmt.Fprintf(w, "\n## Kinds of %s\n", kind)
	tableHead(w, "kind", "key", "values", "default", "meaning")
	for _, option := range components[0].Options {
		if shared(option) {
			tableRow(w, append([]string{"every kind"}, optionCells(option)...)...)
		}
	}
	for _, c := range components {
		tableRow(w, inCode(c.Name), "", "", "", markdown(c.Help))
		for _, option := range c.Options {
			if !shared(option) {
				tableRow(w, append([]string{""}, optionCells(option)...)...)
			}
		}
	}
}

func optionCells(option protocol.Option) []string {
	values, standard := string(option.Type), "required"
	if len(option.Choices) > 0 {
		values = "`" + strings.Join(option.Choices, "`, `") + "`"
	} else if option.Range() != "" {
		values += ", " + option.Range()
	}
	if option.List {
		values = "list of " + values
	}
	if option.Default != nil {
		standard = inCode(protocol.Format(option.Default))
	}
	return []string{inCode(option.Key), values, standard, markdown(option.Help)}
}

// commandsPage has an index, and the help of every command that does more than group others.
func commandsPage(root *cobra.Command) string {
	var index, sections strings.Builder
	tableHead(&index, "command", "job")
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden || cmd.Name() == "completion" { // which the written part covers
			return
		} else if cmd.Runnable() {
			tableRow(&index, fmt.Sprintf("[`%s`](#%s)", subcommand(cmd), manual.Anchor(cmd.CommandPath())), markdown(cmd.Short))
			commandHelp(&sections, cmd)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
	return index.String() + sections.String()
}

func commandHelp(w io.Writer, cmd *cobra.Command) {
	fmt.Fprintf(w, "\n## %s\n\n```text\n%s\n```\n", cmd.CommandPath(), strings.TrimSpace(cmd.UseLine()+"\n\n"+cmd.Long))
	fmt.Fprintf(w, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	var rows strings.Builder
	var decode []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		name := "--" + f.Name
		if _, ofEngine := f.Value.(decodeFlag); ofEngine {
			decode = append(decode, inCode(name))
			return
		} else if f.Hidden || f.Name == "threads" { // whose default depends on the machine
			return
		} else if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		value, usage := pflag.UnquoteUsage(f)
		standard := strings.Trim(f.DefValue, "[]")
		if standard == "false" || standard == "0" {
			standard = ""
		}
		tableRow(&rows, inCode(strings.TrimSpace(name+" "+value)), inCode(standard), markdown(usage))
	})
	if decode != nil {
		tableRow(&rows, strings.Join(decode, ", "), "", "the [`decode.*` options](options.md) of the model's engine")
	}
	if rows.Len() > 0 {
		tableHead(w, "flag", "default", "meaning")
		fmt.Fprint(w, rows.String())
	}
}
