package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tandem-mt/tandem/internal/manual"
)

// TestManualCommands parses each tandem command that the manual shows. One within a sentence or a table may be incomplete.
func TestManualCommands(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0)) // which --threads sets
	checked := 0
	check := func(script manual.Text, whole bool) {
		for _, args := range tandemCalls(t, script) {
			checked++
			if err := checkCommandLine(args, whole); err != nil {
				t.Errorf("%s: tandem %s: %v", script.Where, strings.Join(args, " "), err)
			}
		}
	}
	for _, page := range manualPages(t) {
		for _, block := range page.Blocks {
			if block.Language == "sh" {
				check(block.Text, true)
			}
		}
		for _, span := range page.Spans {
			if strings.HasPrefix(span.Content, "tandem ") {
				check(span, false)
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d commands", checked)
	}
}

func TestManualCommandsCanBeWrong(t *testing.T) {
	for _, line := range []string{"rnu a.toml", "lm biuld", "run", "run a.toml --dryrun", "lm build -o five", "model import a", "score a -i b --tokenise zh"} {
		if checkCommandLine(strings.Fields(line), true) == nil {
			t.Errorf("tandem %s is accepted", line)
		}
	}
}

func parseScript(t *testing.T, script manual.Text) *syntax.File {
	file, err := syntax.NewParser().Parse(strings.NewReader(script.Content), script.Where)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// tandemCalls returns the arguments of each call of tandem in a shell script.
func tandemCalls(t *testing.T, script manual.Text) (calls [][]string) {
	syntax.Walk(parseScript(t, script), func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		for _, program := range [][]string{{"tandem"}, {"go", "run", "./cmd/tandem"}} {
			start := call.Args[:min(len(program), len(call.Args))]
			if slices.EqualFunc(start, program, func(word *syntax.Word, name string) bool { return word.Lit() == name }) {
				args, err := expand.Fields(nil, call.Args[len(program):]...)
				if err != nil {
					t.Errorf("%s: %v", script.Where, err)
				}
				calls = append(calls, args)
			}
		}
		return true
	})
	return calls
}

// checkCommandLine does what cobra does before it runs a command. Unless whole, only the names of the command and its flags count.
func checkCommandLine(args []string, whole bool) error {
	cmd, args, err := rootCommand().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	flags := cmd.Flags()
	if cmd.DisableFlagParsing {
		if args, err = fromArgparse(flags, args); err != nil {
			return err
		}
	}
	err = flags.Parse(args)
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown || whole && err != nil {
		return err
	} else if !cmd.Runnable() && flags.NArg() > 0 {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), flags.Arg(0))
	} else if !whole || flags.Changed("help") || strings.Contains(strings.Join(flags.Args(), ""), "*") { // which may match several files
		return nil
	}
	return cmp.Or(cmd.ValidateArgs(flags.Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}
