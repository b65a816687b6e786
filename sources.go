// Package tandem holds the sources that a new plugin needs, so that a lone binary can write them out.
package tandem

import "embed"

// Sources holds the Go SDK, the Python kit and the templates of plugins, by their paths in the module.
//
//go:embed LICENSE go.mod go.sum
//go:embed core/protocol/*.go core/protocol/process/*.go core/protocol/rpc/*.go core/protocol/rpc/internal/pb/*.go
//go:embed plugins/sdk/*.go plugins/sdk/conformance/*.go
//go:embed plugins/python/requirements.txt plugins/python/tandem_plugin/*.py plugins/python/tandem_plugin/py.typed
//go:embed plugins/scaffold/templates/*/*.go plugins/scaffold/templates/python/*.py
var Sources embed.FS
