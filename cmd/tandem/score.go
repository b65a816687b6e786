package main

import "github.com/spf13/cobra"

func scoreCommands() []*cobra.Command { return nil }
