package builtin

// A key that would have no effect is refused. One whose value is a preset's passes, so that a sweep over
// presets or architectures can share a table.

import (
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// shapeKeys returns the values of the keys that shape a model of the given kind.
func shapeKeys(a network.Architecture, kind string) map[string]any {
	if kind == network.RNN {
		return map[string]any{"cell": a.Cell, "hidden": a.Hidden, "attention": a.Attention, "input_feeding": a.InputFeeding}
	}
	return map[string]any{"feed_forward": a.FeedForward, "heads": a.Heads, "norm": a.Norm, "activation": a.Activation}
}

// refuseUnused blames one of the keys that unused returns, unless some preset gives them all their values.
func refuseUnused(o nmt.Options, reason string, unused func(nmt.Options) map[string]any) error {
	var fewest []string
	for _, preset := range neuralPresets() {
		given, defaults := unused(o), unused(preset.Options.(nmtEngine).Options)
		maps.DeleteFunc(given, func(key string, value any) bool { return value == defaults[key] })
		if len(given) == 0 {
			return nil
		} else if fewest == nil || len(given) < len(fewest) {
			fewest = slices.Sorted(maps.Keys(given))
		}
	}
	return &sdk.OptionError{Key: fewest[0], Reason: "has no effect " + reason}
}

// checkUnused refuses what the other keys make void.
func (e nmtEngine) checkUnused(setup sdk.Setup) error {
	if e.Schedule != "plateau" && e.Decay != nmt.Tiny().Decay {
		return &sdk.OptionError{Key: "decay", Reason: `has no effect without schedule = "plateau"`}
	}
	for _, key := range setup.Given {
		sharing := key == sourceVocabularyKey || key == targetVocabularyKey || key == alsoKey
		if sharing && setup.Has(initKey) && (setup.Has(key) || len(setup.List(key)) > 0) {
			return &sdk.OptionError{Key: key, Reason: "has no effect with init, whose vocabulary is kept; set it on the parent"}
		}
	}
	if setup.Has(initKey) {
		return refuseUnused(e.Options, "with init, whose vocabulary is kept", func(o nmt.Options) map[string]any {
			return map[string]any{"vocab.kind": o.Vocabulary.Kind, "vocab.size": o.Vocabulary.Size, "vocab.joint": o.Vocabulary.Joint}
		})
	}
	other := network.RNN
	if e.Kind == network.RNN {
		other = network.Transformer
	}
	return refuseUnused(e.Options, `with architecture = "`+e.Kind+`"`, func(o nmt.Options) map[string]any { return shapeKeys(o.Architecture, other) })
}

// checkInherited refuses an architecture key that contradicts the parent's.
func (e nmtEngine) checkInherited(parent network.Architecture) error {
	all := func(a network.Architecture) map[string]any {
		keys := map[string]any{"architecture": a.Kind, "encoder_layers": a.EncoderLayers, "decoder_layers": a.DecoderLayers, "width": a.Width, "tie": a.Tie}
		maps.Copy(keys, shapeKeys(a, network.Transformer))
		maps.Copy(keys, shapeKeys(a, network.RNN))
		return keys
	}
	given, inherited := all(e.Architecture), all(parent)
	return refuseUnused(e.Options, "with init, whose architecture is kept and differs", func(o nmt.Options) map[string]any {
		keys := all(o.Architecture)
		maps.DeleteFunc(keys, func(key string, _ any) bool { return given[key] == inherited[key] })
		return keys
	})
}
