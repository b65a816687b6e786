package builtin

import (
	"context"
	"fmt"
	"slices"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/filter"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

func filters() []sdk.Component {
	return []sdk.Component{
		learning("default", "rules, duplicates and a classifier trained on synthetic noise; it needs no tuning",
			func(clean corpus.Parallel) filter.Kind { return filter.Default{Clean: clean} }),
		learning("adequacy", "whether the sides translate each other, by a learned lexicon of stems",
			func(clean corpus.Parallel) filter.Kind { return filter.Adequacy{Clean: clean} }),
		learning("fluency", "whether the words are in order, by language models",
			func(clean corpus.Parallel) filter.Kind { return filter.Fluency{Clean: clean} }),
		learning("language", "rejects sides in the wrong language",
			func(clean corpus.Parallel) filter.Kind { return filter.Language{Clean: clean} }),
		ruleOf("rules", "length, markup, overlap, language, script, ratio, numbers and duplicates, with their defaults", filter.Rules{}),
		ruleOf("length", "rejects empty, short and long sides", filter.DefaultLength()),
		ruleOf("ratio", "rejects sides of unlike lengths", filter.DefaultRatio()),
		ruleOf("overlap", "rejects sides that copy each other", filter.DefaultOverlap()),
		ruleOf("script", "rejects sides in the wrong writing system", filter.DefaultScript()),
		ruleOf("markup", "rejects markup, code and tags that do not match", filter.DefaultMarkup()),
		ruleOf("numbers", "rejects sides whose numbers disagree", filter.Numbers{}),
		ruleOf("duplicates", "keeps one of each set of equal pairs", filter.DefaultDuplicates()),
		sdk.NewFilter("test-overlap", "rejects pairs with a side that is in a test set", testOverlapFilter{}),
		sdk.NewFilter("moore-lewis", "how like a domain a pair is, by cross-entropy difference", domainFilter{MooreLewis: filter.DefaultMooreLewis()}),
	}
}

// scorePairs runs a kind of filter as a step.
func scorePairs(ctx context.Context, kind filter.Kind, job *sdk.Job, scores string) error {
	scratch, err := job.Scratch()
	if err != nil {
		return err
	}
	return filter.Score(ctx, kind, filter.Job{Corpus: sides(job.Inputs[sdk.Unfiltered]), SourceLang: job.Languages.Source, TargetLang: job.Languages.Target,
		Threads: job.MaxThreads(), TempDir: scratch, Log: job.Log, Progress: job.Progress}, scores)
}

// oriented returns the files of a corpus in the job's languages. A side that it lacks is "".
func oriented(job *sdk.Job, key string) corpus.Parallel {
	in := job.Inputs[key]
	if in.Languages == job.Languages {
		return sides(in)
	}
	files := map[string]string{in.Languages.Source: in.Source, in.Languages.Target: in.Target}
	return corpus.Parallel{Source: files[job.Languages.Source], Target: files[job.Languages.Target]}
}

// lightFilter is embedded by the filters that hold little in memory.
type lightFilter struct{}

func (lightFilter) Resources() sdk.Resources { return sdk.Resources{Memory: 256 << 20} }

// ruleFilter has the options of its kind, and no others.
type ruleFilter[K filter.Kind] struct {
	lightFilter
	Kind K `toml:",inline"`
}

func ruleOf[K filter.Kind](name, help string, defaults K) sdk.Component {
	return sdk.NewFilter(name, help, ruleFilter[K]{Kind: defaults})
}

func (f ruleFilter[K]) Check() error {
	if kind, ok := any(f.Kind).(interface{ Validate() error }); ok && kind.Validate() != nil {
		return &sdk.OptionError{Reason: kind.Validate().Error()}
	}
	return nil
}

func (f ruleFilter[K]) JudgeCorpus(ctx context.Context, job *sdk.Job, scores string) error {
	return scorePairs(ctx, f.Kind, job, scores)
}

// learningFilter learns from the corpus itself, and from a clean one if there is one.
type learningFilter struct {
	kind  func(clean corpus.Parallel) filter.Kind
	Clean sdk.Corpus `toml:"clean" help:"a corpus of good pairs to learn from, beside the one being filtered"`
}

func learning(name, help string, kind func(clean corpus.Parallel) filter.Kind) sdk.Component {
	return sdk.NewFilter(name, help, learningFilter{kind: kind})
}

func (learningFilter) Resources() sdk.Resources { return sdk.Resources{Memory: 1 << 30} }

func (learningFilter) CheckSetup(setup sdk.Setup) error {
	if c, ok := setup.Referents["clean"]; ok && c.Languages != setup.Languages && c.Languages != reversed(setup.Languages) {
		return &sdk.OptionError{Key: "clean", Reason: fmt.Sprintf("must be parallel text in %s and %s", setup.Languages.Source, setup.Languages.Target)}
	}
	return nil
}

func (f learningFilter) JudgeCorpus(ctx context.Context, job *sdk.Job, scores string) error {
	return scorePairs(ctx, f.kind(oriented(job, "clean")), job, scores)
}

type testOverlapFilter struct {
	lightFilter
	Tests []sdk.Corpus `toml:"tests" required:"true" help:"the test sets"`
}

func (testOverlapFilter) JudgeCorpus(ctx context.Context, job *sdk.Job, scores string) error {
	var files []string
	for _, in := range job.List("tests") {
		files = append(append(files, in.Source, in.Target), in.References...)
	}
	return scorePairs(ctx, filter.TestOverlap{Files: slices.DeleteFunc(files, func(path string) bool { return path == "" })}, job, scores)
}

type domainFilter struct {
	filter.MooreLewis
	Text sdk.Corpus `toml:"domain" required:"true" help:"text of the domain, in either language or both"`
}

func (domainFilter) Resources() sdk.Resources { return sdk.Resources{Memory: 1 << 30} }

func (domainFilter) CheckSetup(setup sdk.Setup) error {
	own, has := []string{setup.Languages.Source, setup.Languages.Target}, setup.Referents["domain"].Languages
	if !slices.Contains(own, has.Source) && !slices.Contains(own, has.Target) {
		return &sdk.OptionError{Key: "domain", Reason: fmt.Sprintf("has no text in %s or %s", own[0], own[1])}
	}
	return nil
}

func (f domainFilter) JudgeCorpus(ctx context.Context, job *sdk.Job, scores string) error {
	f.Domain = oriented(job, "domain")
	return scorePairs(ctx, f, job, scores)
}
