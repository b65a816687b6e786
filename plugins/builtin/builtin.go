// Package builtin offers Tandem's own engines, metrics and kinds of noise through the plugin SDK.
// The adapters here are thin: the work is done by libraries that know nothing of plugins.
package builtin

import (
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// Components returns every built-in component. It loads nothing, and they work on the processor: see [NewService].
func Components() []sdk.Component {
	engines, nativeLosses, neuralFilters := neuralComponents(nil)
	return slices.Concat([]sdk.Component{smtComponent()}, engines, nativeLosses, metrics(), noises(), filters(), neuralFilters)
}

// sides returns the two files of a corpus among a job's inputs.
func sides(in sdk.Input) corpus.Parallel {
	return corpus.Parallel{Source: in.Source, Target: in.Target}
}
