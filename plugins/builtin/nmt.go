package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/subword"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	subwordsStep = "subwords"
	initKey      = "init"
	weightsKey   = "weights"
)

type nmtEngine struct {
	nmt.Options
	Init    sdk.System       `toml:"init" help:"a neural system or model folder to start from, also of other languages; its architecture and vocabulary are kept"`
	Shared  sharedVocabulary `toml:"vocab"`
	Loss    sdk.Losses       `toml:"loss" help:"what training minimises: a kind of loss, a table with its options, or a list of these with weights; nll by default"`
	Weights sdk.File         `toml:"weights" help:"a file with the weight of each training pair's loss, one a line"`
	devices
	Decode nmt.DecodeOptions `toml:"decode"`
}

func neuralPreset(name string, options nmt.Options) sdk.Preset {
	return sdk.Preset{Name: name, Options: nmtEngine{Options: options, devices: autoDevices(nil), Decode: nmt.DefaultDecodeOptions()}}
}

func neuralPresets() []sdk.Preset {
	return []sdk.Preset{
		neuralPreset("micro", nmt.Micro()), neuralPreset("tiny", nmt.Tiny()), neuralPreset("base", nmt.Base()), neuralPreset("flores", nmt.Flores()),
		neuralPreset("rnn-tiny", nmt.RNNTiny()), neuralPreset("rnn-adapt", nmt.RNNAdapt()), neuralPreset("rnn-noise", nmt.RNNNoise()),
	}
}

func neural(d devices) sdk.Component {
	defaults := nmtEngine{Options: nmt.Tiny(), devices: d, Decode: nmt.DefaultDecodeOptions()}
	return sdk.NewEngine("nmt", "neural translation with a Transformer or a recurrent network", defaults, neuralPresets()...)
}

// blameSetting lets the host point at the key that an error is about.
func blameSetting(err error) error {
	if setting, ok := errors.AsType[*network.SettingError](err); ok {
		return &sdk.OptionError{Key: setting.Key, Reason: setting.Reason}
	}
	return err
}

func (e nmtEngine) Check() error {
	return cmp.Or(checkOn(e.Device, e.Options), checkOn(e.Search.Device, e.Decode))
}

// CheckSetup refuses before training what would fail during or after it.
func (e nmtEngine) CheckSetup(setup sdk.Setup) error {
	continues := setup.Has(initKey)
	if err := e.checkUnused(setup); err != nil {
		return err
	}
	if err := cmp.Or(checkNeural(setup, initKey), checkNeural(setup, sourceVocabularyKey), checkNeural(setup, targetVocabularyKey), checkLosses(e.Loss, setup)); err != nil {
		return err
	}
	switch {
	case e.Decode.Shortlist && !e.Shortlist:
		return &sdk.OptionError{Key: "decode.shortlist", Reason: "needs shortlist = true"}
	case e.Schedule == "plateau" && !setup.Has(sdk.Dev):
		return &sdk.OptionError{Key: "schedule", Reason: `"plateau" needs a dev set`}
	case continues:
		return nil // the parts that freeze may name are the parent's
	}
	n, err := network.New(e.Architecture, subword.MinSize, subword.MinSize)
	if err == nil {
		_, err = n.Parts(kernel.Matrix{}, e.Freeze)
	}
	return blameSetting(err)
}

// checkNeural refuses a reference to a system whose model folder is not a neural one.
func checkNeural(setup sdk.Setup, key string) error {
	return checkEngine(setup, key, key, NeuralEngines()...)
}

func (e nmtEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	onHost := e.Options
	if e.Device == cudaDevice { // which holds the activations
		onHost.BatchTokens = 1
	}
	training := sdk.Step{
		Name: "training", Options: []string{sdk.AllOptions}, Inputs: []string{sdk.Train}, Resources: sdk.Resources{Memory: onHost.Memory()},
	}
	for _, input := range []string{sdk.Dev, initKey, weightsKey} {
		if setup.Has(input) {
			training.Inputs = append(training.Inputs, input)
		}
	}
	if setup.Has(initKey) {
		training.Given = append(slices.Sorted(maps.Keys(continuedDefaults(&e.Options, e.Options))), "preset", "optimizer")
		return []sdk.Step{training}, nil
	}
	if training.Inputs = append(training.Inputs, subwordsStep); inheritsVocabulary(setup) {
		training.Given = []string{tieKey}
	}
	return []sdk.Step{planSubwords(setup), training}, nil
}

// continuedDefaults returns, by key, what gives o the value that suits continued training.
func continuedDefaults(o *nmt.Options, continued nmt.Options) map[string]func() {
	return map[string]func(){
		"dropout":          func() { o.Dropout = continued.Dropout },
		"learning_rate":    func() { o.LearningRate = continued.LearningRate },
		"warmup":           func() { o.Warmup = continued.Warmup },
		"schedule":         func() { o.Schedule = continued.Schedule },
		"clip":             func() { o.Clip = continued.Clip },
		"patience_updates": func() { o.PatienceUpdates = continued.PatienceUpdates },
	}
}

// loadParent gives a training its parent and, unless the config chose a preset or an optimiser, the defaults of continued training.
func (e nmtEngine) loadParent(t *nmt.Training, job *sdk.Job) (err error) {
	if t.Parent, err = nmt.Open(job.Inputs[initKey].Path); err != nil {
		return err
	}
	architecture := t.Parent.Members[0].Architecture
	for key, set := range continuedDefaults(&t.Options, nmt.Continued(architecture)) {
		if !slices.ContainsFunc(job.Given, func(given string) bool { return given == key || given == "preset" || given == "optimizer" }) {
			set()
		}
	}
	return e.checkInherited(architecture)
}

func (e nmtEngine) Train(ctx context.Context, job *sdk.Job) (err error) {
	if job.Step == subwordsStep {
		return e.learnSubwords(ctx, job)
	}
	t := nmt.Training{
		Options: e.Options, SourceLanguage: job.Languages.Source, TargetLanguage: job.Languages.Target,
		Train: sides(job.Inputs[sdk.Train]), Dev: sides(job.Inputs[sdk.Dev]), Dir: job.Dir,
		Threads: job.Threads, Log: job.Log, Progress: job.Progress,
	}
	if _, continues := job.Inputs[initKey]; continues {
		err = e.loadParent(&t, job)
	} else {
		err = loadSubwords(&t, job)
	}
	if err == nil {
		t.Losses, err = terms(e.Loss, job, t.Parent)
	}
	if weights, ok := job.Inputs[weightsKey]; ok && err == nil {
		if t.Weights, err = nmt.ReadWeights(weights.Path); err != nil {
			err = fmt.Errorf("%s: %w", weightsKey, err) // the path is that of a copy
		}
	}
	if err != nil {
		return err
	}
	if t.Scratch, err = job.Scratch(); err != nil {
		return err
	} else if t.Device, err = e.gpu.device(e.Device); err != nil {
		return err
	}
	return blameSetting(nmt.Train(ctx, t))
}

func (e nmtEngine) Open(_ context.Context, m sdk.Model) (sdk.Translator, error) {
	model, err := e.gpu.openModel(m.Dir, e.Search.Device)
	if err != nil {
		return nil, err
	}
	e.Decode.CopyGuard = e.Decode.CopyGuard && m.Languages.Source != m.Languages.Target // a paraphrase may keep any word
	translator, err := model.NewTranslator(e.Decode, m.Threads)
	batch := protocol.UsualBatch
	if e.Search.Device == cudaDevice {
		batch = gpuBatch
	}
	return nmtTranslator{translator, m.NBest, batch, m.Log}, blameSetting(err)
}

type nmtTranslator struct {
	translator   *nmt.Translator
	nbest, batch int
	log          *slog.Logger
}

func (t nmtTranslator) BatchLines() int { return t.batch }

func (t nmtTranslator) Translate(ctx context.Context, lines []string) ([][]sdk.Hypothesis, error) {
	lists, err := t.translator.Translate(ctx, lines, t.nbest)
	out, unfinished := make([][]sdk.Hypothesis, len(lists)), 0
	for i, list := range lists {
		if list[0].Unfinished {
			unfinished++
		}
		for _, h := range list {
			out[i] = append(out[i], sdk.Hypothesis{Text: h.Text, Score: h.Score, Features: []sdk.Feature{
				{Name: "LogProb", Values: []float64{h.LogProb}}, {Name: "Length", Values: []float64{float64(h.Length)}},
			}})
		}
	}
	if unfinished > 0 {
		t.log.Warn("translations ended at the length limit (decode.max_length_ratio)", "lines", unfinished, "of", len(lines))
	}
	return out, err
}
