package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestEveryCommandHasExamples also holds the long flags of an example to the command that it shows.
func TestEveryCommandHasExamples(t *testing.T) {
	root := rootCommand()
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s --help has no example of it", cmd.CommandPath())
		}
		for _, call := range strings.Split(cmd.Example, "tandem ")[1:] {
			words := strings.Fields(call[:strings.IndexAny(call+"|", "|#&\n")])
			shown, args, _ := root.Find(words)
			for _, arg := range args {
				if arg == "--" { // the rest are another program's
					break
				}
				flag, isFlag := strings.CutPrefix(arg, "--")
				if flag, _, _ = strings.Cut(flag, "="); isFlag && flag != "" && shown.Flags().Lookup(flag) == nil {
					t.Errorf("an example of %s has --%s, which %s lacks", cmd.CommandPath(), flag, shown.CommandPath())
				}
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
}

func TestCompletedChoicesAreThoseOfTheHelp(t *testing.T) {
	root := rootCommand()
	for name, choices := range flagChoices {
		command, flag, _ := strings.Cut(name, " --")
		cmd, _, _ := root.Find(strings.Fields(command))
		for _, choice := range choices {
			if f := cmd.Flags().Lookup(flag); f == nil || !strings.Contains(f.Usage, choice) {
				t.Errorf("%s does not take %s", name, choice)
			}
		}
	}
}
