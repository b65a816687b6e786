// Package configs holds the demo and the shipped studies, so that an installed binary has them.
package configs

import "embed"

// Files holds NAME.toml for each config. Its first line is a comment that says what it asks.
// All but the demo find their corpora under the variable data, whose default suits a clone of the repository.
//
//go:embed *.toml
var Files embed.FS
