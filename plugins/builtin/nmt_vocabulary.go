package builtin

import (
	"context"
	"slices"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	sourceVocabularyKey = "vocab.source"
	targetVocabularyKey = "vocab.target"
	alsoKey             = "vocab.also"
	jointKey            = "vocab.joint"
	tieKey              = "tie"
)

// sharedVocabulary holds the keys that let systems share subwords.
type sharedVocabulary struct {
	Target sdk.System   `toml:"target" help:"a neural system or model folder whose target vocabulary is taken, as a teacher or a paraphraser needs; its source vocabulary too if that is of the same language"`
	Source sdk.System   `toml:"source" help:"a neural system or model folder whose source vocabulary is taken"`
	Also   []sdk.Corpus `toml:"also" help:"further corpora, in any languages, that the subwords are learned from"`
}

func inheritsVocabulary(setup sdk.Setup) bool {
	return setup.Has(sourceVocabularyKey) || setup.Has(targetVocabularyKey)
}

func planSubwords(setup sdk.Setup) sdk.Step {
	step := sdk.Step{Name: subwordsStep, Options: []string{"vocab"}, Inputs: append([]string{sdk.Train}, setup.List(alsoKey)...)}
	if inheritsVocabulary(setup) {
		step.Options, step.Given = append(step.Options, tieKey), []string{jointKey, tieKey}
	}
	for _, key := range []string{sourceVocabularyKey, targetVocabularyKey} {
		if setup.Has(key) {
			step.Inputs = append(step.Inputs, key)
		}
	}
	return step
}

func (e nmtEngine) learnSubwords(ctx context.Context, job *sdk.Job) error {
	sources, options := nmt.VocabularySources{Train: sides(job.Inputs[sdk.Train])}, e.Vocabulary
	for _, in := range job.List(alsoKey) {
		for _, side := range [][2]string{{in.Source, in.Languages.Source}, {in.Target, in.Languages.Target}} {
			if path, language := side[0], side[1]; path != "" && language == job.Languages.Target {
				sources.MoreTarget = append(sources.MoreTarget, path)
			} else if path != "" {
				sources.MoreSource = append(sources.MoreSource, path)
			}
		}
	}
	for _, key := range []string{targetVocabularyKey, sourceVocabularyKey} {
		in, ok := job.Inputs[key]
		if !ok {
			continue
		}
		other, err := nmt.Open(in.Path)
		if err != nil {
			return err
		}
		// One side's vocabulary would spell another language badly, so it serves both only on request.
		options.Joint = e.Vocabulary.Joint && (slices.Contains(job.Given, jointKey) || slices.Contains(job.Given, tieKey) && e.Tie == "all")
		if key == targetVocabularyKey {
			sources.Given.Target = other.Vocabularies.Target
		}
		if key == sourceVocabularyKey || !options.Joint && other.SourceLanguage == job.Languages.Source {
			sources.Given.Source = other.Vocabularies.Source
		}
	}
	vocabularies, err := sources.Learn(ctx, options, job.MaxThreads())
	if err != nil {
		return err
	}
	return vocabularies.Save(job.Dir)
}

// loadSubwords gives a training its vocabularies, and unties its tables if these are two.
func loadSubwords(t *nmt.Training, job *sdk.Job) (err error) {
	if t.Vocabularies, err = nmt.LoadVocabularies(job.Inputs[subwordsStep].Path); err != nil {
		return err
	}
	if t.Vocabularies.Source != t.Vocabularies.Target && t.Options.Tie == "all" {
		if slices.Contains(job.Given, tieKey) {
			return &sdk.OptionError{Key: tieKey, Reason: `"all" needs one vocabulary, and those of vocab.source and vocab.target differ`}
		}
		t.Options.Tie = "target"
	}
	return nil
}
