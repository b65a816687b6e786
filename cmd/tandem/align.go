package main

import "github.com/spf13/cobra"

func alignCommands() []*cobra.Command { return nil }
