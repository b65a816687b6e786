package main

import "github.com/spf13/cobra"

func lmCommands() []*cobra.Command { return nil }
