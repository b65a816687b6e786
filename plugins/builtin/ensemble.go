package builtin

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const modelsKey = "models"

// NeuralEngines lists the engines whose model folders are those of the package nmt.
func NeuralEngines() []string { return []string{"nmt", "ensemble"} }

func ensembleComponent(d devices) sdk.Component {
	return sdk.NewEngine("ensemble", "neural models joined by weights, as an ensemble or as one network",
		ensembleEngine{Combine: "ensemble", devices: d, Decode: nmt.DefaultDecodeOptions()})
}

type ensembleEngine struct {
	Models  []sdk.System `toml:"models" required:"true" help:"neural systems or model folders with the same languages and vocabularies"`
	Weights []float64    `toml:"weights" min:"0" help:"one for each model, of which only the ratios matter; without them all count alike"`
	Combine string       `toml:"combine" choices:"ensemble,interpolate" help:"search with all the models, or make one of their parameters' mean"`
	devices
	Decode nmt.DecodeOptions `toml:"decode"`
}

func (e ensembleEngine) Check() error { return checkOn(e.Search.Device, e.Decode) }

func (e ensembleEngine) CheckSetup(setup sdk.Setup) error {
	models := setup.List(modelsKey)
	if len(models) < 2 {
		return &sdk.OptionError{Key: modelsKey, Reason: "needs a list of at least two systems or model folders"}
	}
	if _, err := nmt.Shares(e.Weights, len(models)); err != nil {
		return &sdk.OptionError{Key: "weights", Reason: err.Error()}
	}
	for _, input := range models {
		if err := checkParent(setup, modelsKey, input, NeuralEngines()...); err != nil {
			return err
		}
	}
	return checkUntrained(setup)
}

func (ensembleEngine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	return []sdk.Step{{Name: "joining", Options: []string{"weights", "combine"}, Inputs: setup.List(modelsKey), Resources: sdk.Resources{Threads: 1}}}, nil
}

func (e ensembleEngine) Train(_ context.Context, job *sdk.Job) error {
	var models []*nmt.Model
	for _, input := range job.List(modelsKey) {
		model, err := nmt.Open(input.Path)
		if err != nil {
			return err
		}
		models = append(models, model)
	}
	joined, err := nmt.Combine(e.Combine, models, e.Weights)
	if err != nil {
		return fmt.Errorf("%s: %w", modelsKey, err)
	}
	return joined.Save(job.Dir)
}

func (e ensembleEngine) Open(ctx context.Context, m sdk.Model) (sdk.Translator, error) {
	return nmtEngine{devices: e.devices, Decode: e.Decode}.Open(ctx, m)
}
