package builtin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/smt"
)

func smtComponent() sdk.Component {
	return sdk.NewEngine("smt", "phrase-based statistical translation",
		smtEngine{Options: smt.DefaultOptions(), Decode: smt.DefaultDecodeOptions()})
}

const monolingualKey = "monolingual"

type smtEngine struct {
	smt.Options
	Init        sdk.System        `toml:"init" help:"a phrase-based system or model folder to tune again on dev, in place of train"`
	Monolingual []sdk.Corpus      `toml:"monolingual" help:"corpora whose text in the target language each gives a further language model"`
	Decode      smt.DecodeOptions `toml:"decode"`
}

func (e smtEngine) Check() error {
	if err := e.LM.Validate(); err != nil {
		return &sdk.OptionError{Key: "lm", Reason: err.Error()}
	}
	if err := e.OSM.Validate(); err != nil {
		return &sdk.OptionError{Key: "osm", Reason: err.Error()}
	}
	if err := e.Tune.Validate(); err != nil {
		return &sdk.OptionError{Key: "tune", Reason: err.Error()}
	}
	if err := e.Align.Validate(); err != nil {
		return &sdk.OptionError{Key: "align", Reason: err.Error()}
	}
	return nil
}

// CheckSetup refuses before training what would fail during it, and keys that would have no effect.
func (e smtEngine) CheckSetup(setup sdk.Setup) error {
	texts := setup.List(monolingualKey)
	for _, name := range texts {
		if has := setup.Referents[name].Languages; has.Source != setup.Languages.Target && has.Target != setup.Languages.Target {
			return &sdk.OptionError{Key: monolingualKey, Reason: fmt.Sprintf("names a corpus without text in the target language, %s", setup.Languages.Target)}
		}
	}
	switch {
	case e.Mix == smt.Interpolate && texts != nil && !setup.Has(sdk.Dev):
		return &sdk.OptionError{Key: "mix", Reason: `"interpolate" needs a dev set`}
	case setup.Has(initKey):
		return checkRetuning(setup)
	case !setup.Has(sdk.Train):
		return &sdk.OptionError{Key: sdk.Train, Reason: "is needed: the name of a corpus, unless init names a system to adapt"}
	}
	return nil
}

func checkRetuning(setup sdk.Setup) error {
	if err := checkEngine(setup, initKey, initKey, "smt"); err != nil {
		return err
	}
	parent, want := setup.Referents[initKey], setup.Languages
	switch {
	case parent.Languages != want:
		return &sdk.OptionError{Key: initKey, Reason: fmt.Sprintf("translates %s to %s, and this system %s to %s; a Moses model gets its languages "+
			"from the flags of model import", parent.Languages.Source, parent.Languages.Target, want.Source, want.Target)}
	case setup.Has(sdk.Train):
		return &sdk.OptionError{Key: sdk.Train, Reason: "cannot go with init, whose phrase table is kept: list the corpus under monolingual to " +
			"adapt the language model, or leave out init and list the old and the new corpus under train"}
	case !setup.Has(sdk.Dev):
		return &sdk.OptionError{Key: initKey, Reason: "needs dev, the corpus to tune the weights on again"}
	}
	for _, key := range setup.Given {
		table, _, _ := strings.Cut(key, ".")
		if slices.Contains([]string{"prepare", "align", "table", "osm"}, table) || key == "tune.sparse" || table == "lm" && setup.List(monolingualKey) == nil {
			return &sdk.OptionError{Key: key, Reason: "has no effect with init, whose models and features are kept"}
		}
	}
	return nil
}

func (e smtEngine) Open(_ context.Context, model sdk.Model) (sdk.Translator, error) {
	opened, err := smt.Open(model.Dir)
	if err != nil {
		return nil, err
	}
	e.Decode.NBest, e.Decode.Threads = model.NBest, model.Threads
	return smtTranslator{opened, e.Decode}, nil
}

type smtTranslator struct {
	*smt.Model
	options smt.DecodeOptions
}

func (t smtTranslator) Translate(ctx context.Context, lines []string) ([][]sdk.Hypothesis, error) {
	found, err := t.Model.Translate(ctx, lines, t.options)
	columns := t.Columns(t.options.Tokenized)
	lists := make([][]sdk.Hypothesis, len(found))
	for i, list := range found {
		for _, h := range list {
			features, values := make([]sdk.Feature, 0, len(columns)), make([]float64, len(h.Features))
			for j, value := range h.Features {
				values[j] = float64(value)
			}
			for _, c := range columns {
				if !c.Sparse || values[c.First] != 0 {
					features = append(features, sdk.Feature{Name: c.Name, Values: values[c.First:c.Last]})
				}
			}
			lists[i] = append(lists[i], sdk.Hypothesis{Text: h.Text, Score: h.Score, Features: features})
		}
	}
	return lists, err
}
