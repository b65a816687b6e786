package main

import "github.com/spf13/cobra"

func modelCommands() []*cobra.Command { return nil }
