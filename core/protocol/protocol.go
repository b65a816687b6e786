// Package protocol is the contract between the host, which turns a config into steps, and the
// plugins that carry them out.
//
// The host asks a plugin to Describe its components, checks a config's options with
// [Component.Resolve], asks for the [Plan] of each system, metric or noisy corpus, and has each
// [Step] Run in a process of its own. Corpora and models travel as paths.
package protocol

import (
	"context"
	"iter"
	"log/slog"
	"strconv"
)

// Version changes whenever a host and a plugin of different versions could misunderstand each other.
const Version = 1

// Service is what a plugin offers, whether it is called in process or over gRPC.
// It is safe for concurrent use.
type Service interface {
	// Describe lists the plugin's components.
	Describe(ctx context.Context) ([]Component, error)
	// Plan lists the steps of one use of a component. It reads no file, and equal requests get equal
	// plans. Options that do not fit together, or a missing input, give an [*OptionError].
	Plan(ctx context.Context, request PlanRequest) (Plan, error)
	// Run carries out one step, and returns when it is done. Cancelling ctx stops it.
	Run(ctx context.Context, task Task, monitor Monitor) error
	// Translate loads a model. The translator lasts until it is closed or ctx is cancelled.
	Translate(ctx context.Context, request TranslateRequest) (Translator, error)
}

// Kind is the role of a component.
type Kind string

// The kinds of component.
const (
	Engine Kind = "engine" // trains models and translates with them
	Metric Kind = "metric" // scores translations
	Noise  Kind = "noise"  // adds noise to a corpus; there is one component for each noise.kind
	Filter Kind = "filter" // scores the pairs of a corpus, among which the host then selects
	Loss   Kind = "loss"   // is an objective that an engine trains with; see [LossUse]
)

// Kinds lists the kinds of component.
func Kinds() []Kind { return []Kind{Loss, Filter, Noise, Metric, Engine} }

// Component is an engine, a metric, a kind of noise, a filter or a loss. Kind and Name identify it.
type Component struct {
	Kind    Kind
	Name    string
	Help    string
	Options []Option
	// Presets are named sets of defaults, chosen by the option [PresetKey].
	Presets map[string]Values
}

// Languages holds the language codes of a system or a corpus.
type Languages struct{ Source, Target string }

// PlanRequest describes one use of a component: a system, a score, a noisy or filtered corpus, or a loss.
type PlanRequest struct {
	Kind      Kind
	Component string
	Languages Languages
	// Options come from [Component.Resolve].
	Options Values
	// Given lists, sorted, the keys that the config set, as opposed to those that have a default or a preset's value.
	Given []string
	// Losses holds the options of type [Losses] that the config set, by their keys.
	Losses map[string][]LossUse
	// Inputs names what the host can supply, beside the references that are set in Options and Losses:
	// [Train] and [Dev] for an engine, if the config has them; [Test], [Output] and perhaps [Baseline], [Train]
	// and [BaselineTrain] for a metric; [Clean] for noise; [Unfiltered] for a filter; nothing for a loss.
	// If train is a list of several corpora, an engine is also offered each as Item(Train, i).
	// A step should read no more of them than it needs.
	//
	// It is for the engine to say whether it can do without Train: if not, it gives an [*OptionError] for that key.
	Inputs []string
	// Referents describes what the corpus and system options that are set refer to, by the names of their inputs.
	// A metric gets [Test], which has no source language if it is references alone.
	Referents map[string]Referent
}

// Referent is what is known of a corpus or a system before anything runs.
type Referent struct {
	// Languages are a system's direction, or those of a corpus as its [Input] will give them.
	Languages Languages
	// Engine is a system's. It is empty for a corpus, and for a selection among several engines.
	Engine string
}

// Names of the inputs that the host supplies.
const (
	Train    = "train"    // corpus
	Dev      = "dev"      // corpus
	Test     = "test"     // corpus; its source side may be missing when it is only scored against
	Clean    = "clean"    // corpus to add noise to
	Model    = "model"    // model folder
	Output   = "output"   // text file: a system's translation of Test
	Baseline = "baseline" // text file: the translation of Test to compare Output with

	Unfiltered    = "unfiltered"     // corpus to filter
	BaselineTrain = "baseline-train" // corpus: what the system that made Baseline was trained on
)

// Item returns the name of the input for item i, from 0, of a list: "train.0".
func Item(key string, i int) string { return key + "." + strconv.Itoa(i) }

// Plan is the work that a [PlanRequest] takes.
type Plan struct {
	// Steps come after the steps that they read. The folder of the last one is the result: an engine's
	// model folder, to which the host adds the manifest; a metric's [ScoreFile]; a filter's [ScoresFile];
	// or the [SourceFile], [TargetFile] and [LabelsFile] of a noisy corpus. Only an engine has several steps.
	// The step of a loss is never run: it gives the options and inputs of a [LossUse].
	Steps []Step
	// Decode, for an engine, is the step that the host runs once for each text to translate. It reads
	// [Model] and the source side of [Test], and writes [OutputFile].
	Decode Step
	// Needs is a loss's.
	Needs Needs
}

// Step is a unit of work whose result is kept. The result depends only on the plugin, the component,
// the languages, Operation, Options, its losses and the names and contents of the inputs; these make up its key.
type Step struct {
	// Name is unique in a plan, and is shown to the user.
	Name      string
	Operation string
	// Options holds only what matters to this step, the seed included, so that variants share work.
	// It never holds a reference, whose value is just a name.
	Options Values
	// Inputs names what the step reads. Each is the Name of an earlier step, one of the request's
	// Inputs, or one of the [Option.Inputs] of a reference option or of a loss.
	Inputs []string
	// Losses lists the keys of the request's Losses that the step reads.
	Losses    []string
	Resources Resources
}

// WholeCorpus is the operation of a filter whose verdict on a pair may depend on the other pairs.
const WholeCorpus = "filter-corpus"

// FilterStage is the stage of progress that any other filter reports before its first batch and after each.
const FilterStage = "filter"

// Resources is what a step asks of the machine. It never changes a result.
type Resources struct {
	Threads int   // the most that the step can keep busy; 0 means any number
	Memory  int64 // estimated peak in bytes; 0 means unknown
	GPUs    int
}

// GPUMemoryError is the failure of a step whose GPU was full. If it shared the GPU, the host tries it again alone.
type GPUMemoryError struct{ Reason string }

func (e *GPUMemoryError) Error() string { return e.Reason }

// Task is a step together with the places where it reads and writes. Paths are absolute.
//
// It is plain data. Saved as JSON with its plugin's [Program], it can be run by any process that sees the same files.
type Task struct {
	Kind      Kind
	Component string
	Languages Languages
	Operation string
	Options   Values
	Inputs    map[string]Input     // by the names in [Step.Inputs]
	Losses    map[string][]LossUse // by the keys in [Step.Losses]
	// Dir is the step's folder. It exists, and may hold what an interrupted attempt left.
	// What it holds after success, less [ScratchDir], is the step's result.
	Dir string
	// Threads is the step's share of the cores at the start; MaxThreads is the most it may grow to.
	Threads, MaxThreads int
}

// ScratchDir is the folder in a step's folder for checkpoints and temporary files.
// It survives an interruption, and the host removes it after success.
const ScratchDir = "scratch"

// Input is a corpus, or else a Path. A step must not change it.
//
// The host hands over checked, plain text: uncompressed UTF-8 with LF line ends and no byte-order
// mark, with as many lines in each file of a corpus.
type Input struct {
	// Path is an earlier step's folder, a model folder or a text file.
	Path string
	// Source and Target are the files of a corpus, in the languages that Languages gives. These are the
	// task's own, except for a corpus named by a reference option. A side that it lacks is empty.
	Source, Target string
	Languages      Languages
	// References are further translations of Source, beside Target.
	References []string
}

// Monitor is the host's end of a running step. Any field may be nil.
type Monitor struct {
	// Progress receives the units of a stage that are done and their total, which is 0 if unknown.
	Progress func(stage string, done, total int64)
	Log      *slog.Logger
	// Threads delivers each new share of the cores. It is read until the step ends, and no longer.
	Threads <-chan int
}

// Shares yields what m.Threads delivers, until it is closed or ctx ends.
func (m Monitor) Shares(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			select {
			case threads, open := <-m.Threads:
				if !open || !yield(threads) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// TranslateRequest says which model to load and how to search.
type TranslateRequest struct {
	Engine    string
	Model     string // folder
	Languages Languages
	// Options holds decode.* options; those left out have their defaults.
	Options Values
	NBest   int          // most hypotheses for a line; 0 means 1
	Threads int          // 0 means every core
	Log     *slog.Logger // may be nil
}

// Translator is a loaded model. It is not safe for concurrent use.
type Translator interface {
	// Translate returns at least one hypothesis for each line of raw text, best first.
	// A blank line gives one empty hypothesis.
	Translate(ctx context.Context, lines []string) ([][]Hypothesis, error)
	Close() error
}

// UsualBatch is enough lines for an engine to sort them by length and keep its threads busy.
const UsualBatch = 1024

// BatchLines returns how many lines a translator should get at once: what its own method of that name says, if it has one.
func BatchLines(translator any) int {
	if t, ok := translator.(interface{ BatchLines() int }); ok {
		return t.BatchLines()
	}
	return UsualBatch
}

// Hypothesis is one translation of a line.
type Hypothesis struct {
	Text     string  // raw text, with no line break
	Score    float64 // higher is better
	Features []Feature
}

// Feature is a named part of a hypothesis's score.
type Feature struct {
	Name   string
	Values []float64
}
