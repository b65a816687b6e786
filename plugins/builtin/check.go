package builtin

import "github.com/tandem-mt/tandem/core/protocol"

// CheckSettings returns the KEY=VALUE options with which the conformance suite runs a built-in component:
// those that it requires, and sizes that suit a tiny corpus.
func CheckSettings(kind protocol.Kind, name string) []string {
	return map[string][]string{
		"engine nmt":                {"preset=micro", "epochs=2"},
		"engine ensemble":           {"models=nmt,nmt"},
		"engine lattice":            {"lattice=smt", "model=nmt"},
		"engine rescore":            {"nbest=smt", "model=nmt"},
		"filter dual-cross-entropy": {"forward=nmt", "reverse=nmt:reverse"},
	}[string(kind)+" "+name]
}
