// Package sdk turns plain Go types into a Tandem plugin.
//
// A component is a struct whose tagged fields are its options and whose methods make it an [Engine],
// a [Metric], a [Noise], a [Filter] or a [Loss]. The value that you register holds the defaults;
// each use gets a copy with the config's values filled in. A plugin's main function calls [Serve].
//
// A field is an option if it has a toml tag, which gives its key. Further tags are help, min and max
// for numbers, choices (separated by commas) for strings, and required:"true". Its type is a bool, a
// number, a string, a [Corpus], a [System], a [File], a slice of these, or [Losses]. A tagged struct field
// adds its own options under its key, as in "decode.beam"; an embedded struct adds them as they are.
package sdk

import (
	"context"
	"fmt"
	"os"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

// Types that components share with the host.
type (
	// Languages holds the language codes of a system or a corpus.
	Languages = protocol.Languages
	// Input gives the files of a corpus, or the Path of a folder.
	Input = protocol.Input
	// Referent gives the languages of a corpus, or the engine and the languages of a system.
	Referent = protocol.Referent
	// Resources is what a step asks of the machine.
	Resources = protocol.Resources
	// Hypothesis is one translation of a line.
	Hypothesis = protocol.Hypothesis
	// Feature is a named part of a hypothesis's score.
	Feature = protocol.Feature
	// Score is a metric's verdict.
	Score = protocol.Score
	// Breakdown is a score on parts of a test set.
	Breakdown = protocol.Breakdown
	// Band is one of those parts.
	Band = protocol.Band
	// Needs says what a loss reads, and how it is combined.
	Needs = protocol.Needs
	// Chunk is the part of a batch that a loss computes on.
	Chunk = protocol.Chunk
	// LossSession is an engine's end of a running loss.
	LossSession = process.LossSession
	// OptionError blames one key, so that the host can point at its line in the config.
	OptionError = protocol.OptionError
	// GPUMemoryError has the host try a step again with the GPU to itself.
	GPUMemoryError = protocol.GPUMemoryError
)

// Names of the inputs that the host supplies.
const (
	Train = protocol.Train // an engine's training corpus
	Dev   = protocol.Dev   // its development corpus, if the config names one
	Clean = protocol.Clean // the corpus to add noise to
	Test  = protocol.Test  // a metric's test set, among [Setup.Referents]

	Unfiltered = protocol.Unfiltered // the corpus to filter
)

// Corpus is the type of an option that names a corpus. A step finds it among its inputs, under the option's key.
// The items of a list of references are the inputs KEY.0, KEY.1 and so on: see [Setup.List] and [Job.List].
type Corpus string

// System is the type of an option that names a system or a model folder. A step finds the model among
// its inputs, under the option's key.
type System string

// File is the type of an option that names a text file. A step finds a plain copy among its inputs,
// under the option's key, and the field holds that copy's path.
type File string

// Checker may be implemented by any component, to refuse options that do not fit together before
// anything runs. The error should be an [*OptionError].
type Checker interface {
	Check() error
}

// SetupChecker may be implemented by any component, to refuse the languages or the engine of what
// its options refer to before anything runs. The error should be an [*OptionError].
type SetupChecker interface {
	CheckSetup(setup Setup) error
}

// Demanding may be implemented by a metric, a noise or a filter that wants more than one thread.
type Demanding interface {
	Resources() Resources
}

// Component is an engine, a metric, a kind of noise, a filter or a loss, ready to be served.
type Component struct {
	description protocol.Component
	options     *schema
	err         error // a fault in the options struct
	native      bool  // it is a loss that an engine computes
	// plan and run get a copy of the registered value, with its options filled in.
	plan func(value any, request protocol.PlanRequest) (protocol.Plan, error)
	run  func(ctx context.Context, value any, job *Job) error
}

func newComponent(kind protocol.Kind, name, help string, defaults any) Component {
	c := Component{description: protocol.Component{Kind: kind, Name: name, Help: help}}
	if c.options, c.err = newSchema(defaults); c.err == nil {
		c.description.Options = c.options.describe()
	}
	return c
}

// Serve offers the components to the tandem process that started this one, and exits when that is
// done with them. A plugin must not write to standard output, before or after.
func Serve(components ...Component) {
	if err := rpc.Serve(NewService(components...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}
