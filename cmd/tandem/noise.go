package main

import "github.com/spf13/cobra"

func noiseCommands() []*cobra.Command { return nil }
