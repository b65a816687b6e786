package main

import "github.com/spf13/cobra"

func textCommands() []*cobra.Command { return nil }
