package builtin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tandem-mt/tandem/plugins/builtin/hybrid"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	latticeName = "lattice"
	rescoreName = "rescore"

	latticeKey = "lattice"
	nbestKey   = "nbest"
	modelKey   = "model"
)

func hybrids(d devices) []sdk.Component {
	shared := hybridEngine{Tune: hybrid.DefaultTuneOptions(), devices: d}
	search, rescore := latticeEngine{hybridEngine: shared, Decode: hybrid.DefaultLatticeOptions()}, rescoreEngine{hybridEngine: shared, Decode: hybrid.DefaultRescoreOptions()}
	search.key, search.tuned, rescore.key, rescore.tuned = latticeKey, search.Decode, nbestKey, rescore.Decode
	return []sdk.Component{
		sdk.NewEngine(latticeName, "a neural model searches a phrase-based model's lattices", search),
		sdk.NewEngine(rescoreName, "a neural model reranks a phrase-based model's n-best lists", rescore),
	}
}

// hybridEngine is what both hybrids share.
type hybridEngine struct {
	Model sdk.System         `toml:"model" required:"true" help:"the neural system or model folder that chooses"`
	Tune  hybrid.TuneOptions `toml:"tune"`
	devices

	key   string        // that names the phrase-based parent
	tuned hybrid.Method // the search that tuning runs, whatever the decode options
}

type latticeEngine struct {
	Lattice sdk.System `toml:"lattice" required:"true" help:"the phrase-based system or model folder whose lattices are searched"`
	hybridEngine
	Decode hybrid.LatticeOptions `toml:"decode"`
}

type rescoreEngine struct {
	NBest sdk.System `toml:"nbest" required:"true" help:"the phrase-based system or model folder whose n-best lists are reranked"`
	hybridEngine
	Decode hybrid.RescoreOptions `toml:"decode"`
}

func (e latticeEngine) Check() error { return checkOn(e.Search.Device, e.Decode) }
func (e rescoreEngine) Check() error { return checkOn(e.Search.Device, e.Decode) }

func (e latticeEngine) Open(_ context.Context, m sdk.Model) (sdk.Translator, error) {
	return e.open(m, e.Decode)
}

func (e rescoreEngine) Open(_ context.Context, m sdk.Model) (sdk.Translator, error) {
	return e.open(m, e.Decode)
}

// checkEngine refuses an input, given under a key, that is a model of none of the engines.
func checkEngine(setup sdk.Setup, key, input string, engines ...string) error {
	if engine := setup.Referents[input].Engine; engine != "" && !slices.Contains(engines, engine) {
		return &sdk.OptionError{Key: key, Reason: fmt.Sprintf("is a model of the engine %s, not %s", engine, engines[0])}
	}
	return nil
}

// checkParent is checkEngine for a model that must also have the system's languages.
func checkParent(setup sdk.Setup, key, input string, engines ...string) error {
	if err := checkEngine(setup, key, input, engines...); err != nil {
		return err
	}
	if got, want := setup.Referents[input].Languages, setup.Languages; got != want {
		return &sdk.OptionError{Key: key, Reason: fmt.Sprintf("translates %s to %s, and this system %s to %s",
			got.Source, got.Target, want.Source, want.Target)}
	}
	return nil
}

// checkUntrained refuses a training corpus for a system that is made of others.
func checkUntrained(setup sdk.Setup) error {
	if setup.Has(sdk.Train) {
		return &sdk.OptionError{Key: sdk.Train, Reason: "has no effect: this engine joins systems that are trained already"}
	}
	return nil
}

func (e hybridEngine) CheckSetup(setup sdk.Setup) error {
	return errors.Join(checkParent(setup, e.key, e.key, "smt"), checkParent(setup, modelKey, modelKey, NeuralEngines()...), checkUntrained(setup))
}

func (e hybridEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	step := sdk.Step{Name: "tuning", Options: []string{"tune"}, Inputs: []string{e.key, modelKey}}
	if setup.Has(sdk.Dev) {
		step.Inputs, step.Resources.Memory = append(step.Inputs, sdk.Dev), 1<<30
		if e.Tune.Iterations > 0 {
			step.Options = append(step.Options, deviceKey)
		}
	}
	return []sdk.Step{step}, nil
}

func (e hybridEngine) Train(ctx context.Context, job *sdk.Job) (err error) {
	if err := hybrid.Create(job.Dir, job.Inputs[e.key].Path, job.Inputs[modelKey].Path); err != nil {
		return err
	}
	model, err := hybrid.Open(job.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, model.Close()) }()
	dev, tuned := job.Inputs[sdk.Dev]
	if !tuned {
		job.Log.Warn("the system has no dev set, so it keeps the default weights")
	}
	if !tuned || e.Tune.Iterations == 0 {
		return nil
	}
	translator, err := e.translator(model, e.tuned, e.Device, job.MaxThreads())
	if err != nil {
		return err
	}
	tuning := hybrid.Tuning{TuneOptions: e.Tune, Dev: sides(dev), TargetLanguage: job.Languages.Target, Log: job.Log, Progress: job.Progress}
	weights, err := tuning.Run(ctx, translator)
	if err != nil {
		return err
	}
	return hybrid.SaveWeights(job.Dir, weights)
}

// translator prepares a search whose neural half is on a device.
func (e hybridEngine) translator(model *hybrid.Model, method hybrid.Method, device string, threads int) (*hybrid.Translator, error) {
	opened, err := e.gpu.device(device)
	if err != nil {
		return nil, err
	}
	model.NMT = model.NMT.On(opened)
	return method.NewTranslator(model, threads)
}

func (e hybridEngine) open(m sdk.Model, method hybrid.Method) (sdk.Translator, error) {
	model, err := hybrid.Open(m.Dir)
	if err != nil {
		return nil, err
	}
	translator, err := e.translator(model, method, e.Search.Device, m.Threads)
	if err != nil {
		return nil, errors.Join(blameSetting(err), model.Close())
	}
	return hybridTranslator{model, translator, m.NBest, m.Log}, nil
}

type hybridTranslator struct {
	*hybrid.Model
	translator *hybrid.Translator
	nbest      int
	log        *slog.Logger
}

func (t hybridTranslator) Translate(ctx context.Context, lines []string) ([][]sdk.Hypothesis, error) {
	lists, err := t.translator.Translate(ctx, lines, t.nbest)
	out, fallbacks := make([][]sdk.Hypothesis, len(lists)), 0
	for i, list := range lists {
		if list[0].Fallback {
			fallbacks++
		}
		for _, h := range list {
			out[i] = append(out[i], sdk.Hypothesis{Text: h.Text, Score: h.Score, Features: []sdk.Feature{
				{Name: "Neural", Values: []float64{h.Neural}}, {Name: "Lattice", Values: []float64{h.Lattice}}, {Name: "Length", Values: []float64{h.Length}},
			}})
		}
	}
	if fallbacks > 0 {
		t.log.Warn("a sentence was too long for the neural model, or its lattice had no full path, so the phrase-based translation stands", "lines", fallbacks, "of", len(lines))
	}
	return out, err
}
