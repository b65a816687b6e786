package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/eval/input"
	"github.com/tandem-mt/tandem/eval/output"
)

const (
	scoreMetricNames = "bleu, chrf, ter, meteor-lite, copy, near-copy, wrong-language, length-ratio"
	maxScoreWidth    = 100
)

func (o *scoreOptions) paired() bool { return o.pairedBS || o.pairedAR }

// resolve checks the flags against each other and settles what follows from them.
func (o *scoreOptions) resolve() (err error) {
	formats := []string{"json", "text", "latex"}
	if format := strings.ToLower(os.Getenv("SACREBLEU_FORMAT")); slices.Contains(formats, format) {
		o.style.Format = format
	}
	if o.sets.detail && o.style.Format == "json" {
		o.style.Format = "text"
	}
	_, target, _ := strings.Cut(o.languagePair, "-")
	switch {
	case o.sets.names != "" && (len(o.files.References) > 0 || o.files.Source != "" || o.files.ReferenceColumns != 1):
		return errors.New("-t brings its own source and references: give no reference file, --source or --num-refs")
	case o.sets.names == "" && (o.sets.origlang != "" || o.sets.subset != "" || o.sets.detail):
		return errors.New("--origlang, --subset and --detail need a test set, as in -t wmt17 -l de-en")
	case o.sets.names == "" && len(o.files.References) == 0:
		return errors.New("no reference file: name it before -i, as in tandem score REF -i HYP, or name a test set with -t")
	case o.files.ReferenceColumns < 1 || o.files.ReferenceColumns > 1000:
		return errors.New("--num-refs must be from 1 to 1000")
	case o.files.ReferenceColumns > 1 && len(o.files.References) > 1:
		return errors.New("--num-refs is for a single reference file")
	case o.languagePair != "" && target == "":
		return fmt.Errorf("language pair %q: want two codes, as in de-en", o.languagePair)
	case !slices.Contains(formats, o.style.Format):
		return fmt.Errorf("unknown format %q: want json, text or latex", o.style.Format)
	case o.style.Width < 0 || o.style.Width > maxScoreWidth:
		return fmt.Errorf("--width must be from 0 to %d", maxScoreWidth)
	case o.pairedBS && o.pairedAR:
		return errors.New("choose one of --paired-bs and --paired-ar")
	case o.sentenceLevel && (o.confidence || o.paired()):
		return errors.New("--sentence-level has no intervals or significance tests")
	case o.sentenceLevel && len(o.metrics) > 1:
		return errors.New("--sentence-level takes one metric")
	}
	o.bleu.Language, o.bleu.EffectiveOrder = target, o.sentenceLevel
	if o.bleu.Tokenize == "auto" && (target == "ja" || target == "ko") {
		o.bleu.Tokenize = target + "-mecab" // what sacreBLEU would use: refused, not quietly replaced
	}
	if !o.paired() {
		slices.Sort(o.metrics)
	}
	if o.files.Encoding, err = input.Encoding(o.encoding); err != nil {
		return err
	}
	var systems []string
	for _, path := range o.files.Systems {
		if !slices.Contains(systems, path) {
			systems = append(systems, path)
		} else if !o.paired() || path != systems[0] { // as in -i base.txt *.txt
			return fmt.Errorf("%s is given twice", path)
		}
	}
	o.files.Systems = systems
	return nil
}

// checkSystems checks the flags against the number of systems, which standard input may decide.
func (o *scoreOptions) checkSystems(count int) error {
	switch {
	case count == 1 && o.paired():
		return errors.New("a paired test needs two or more different files after -i")
	case count > 1 && o.sentenceLevel:
		return errors.New("--sentence-level takes one system")
	case count > 1 && o.confidence:
		return errors.New("--confidence takes one system: use --paired-bs for several")
	}
	return nil
}

// newMetrics returns the built-in metrics, and the names of the others.
func (o *scoreOptions) newMetrics() (metrics []eval.Metric, others []string, _ error) {
	for i, name := range o.metrics {
		if slices.Index(o.metrics, name) < i {
			continue
		}
		metric, err := o.newMetric(name)
		if err != nil {
			return nil, nil, err
		} else if metric == nil {
			others = append(others, name)
			continue
		}
		if metric.Info().NeedsSource && o.files.Source == "" && o.sets.names == "" {
			return nil, nil, fmt.Errorf("%s needs the source text: add --source FILE", name)
		}
		metrics = append(metrics, metric)
	}
	return metrics, others, nil
}

// newMetric returns nil for a metric that is not built in.
func (o *scoreOptions) newMetric(name string) (eval.Metric, error) {
	switch name {
	case "bleu":
		return eval.NewBLEU(o.bleu)
	case "chrf":
		return eval.NewChrF(o.chrf)
	case "ter":
		return eval.NewTER(o.ter), nil
	case "meteor-lite":
		if o.bleu.Language == "" {
			return nil, errors.New("meteor-lite needs the target language for its stems: add -l, as in -l de-en")
		}
		return eval.NewMeteorLite(o.bleu.Language), nil
	case "copy":
		return eval.Copy{}, nil
	case "near-copy":
		return eval.NearCopy{}, nil
	case "wrong-language":
		return eval.NewWrongLanguage(nil), nil // see read
	case "length-ratio":
		return eval.NewLengthRatio(o.bleu.Language), nil
	}
	return nil, nil
}

// sampling returns the resampling that the flags ask for, if any.
func (o *scoreOptions) sampling() (test output.Test, sampling eval.Sampling, err error) {
	sampling = eval.DefaultBootstrap()
	switch {
	case o.pairedAR:
		test, sampling.Samples = output.Randomization, cmp.Or(o.pairedARN, eval.DefaultRandomize().Samples)
	case o.pairedBS:
		test, sampling.Samples = output.Bootstrap, cmp.Or(o.pairedBSN, sampling.Samples)
	case o.confidence && o.confidenceN > 1:
		test, sampling.Samples = output.Bootstrap, o.confidenceN
	default:
		return output.NoTest, sampling, nil
	}
	if sampling.Samples < 1 || sampling.Samples > eval.MaxSamples {
		return test, sampling, fmt.Errorf("the number of resamples or trials must be from 1 to %d", eval.MaxSamples)
	}
	sampling.Threads = *o.threads
	if seed := os.Getenv("SACREBLEU_SEED"); strings.EqualFold(seed, "none") {
		sampling.Seed = uint64(rand.Uint32())
	} else if seed != "" {
		if sampling.Seed, err = strconv.ParseUint(seed, 10, 64); err != nil {
			return test, sampling, fmt.Errorf("SACREBLEU_SEED is %q: want a whole number below 2^64, or none", seed)
		}
	}
	return test, sampling, nil
}

// systemNames labels the rows of a comparison.
func (o *scoreOptions) systemNames(count int) (names []string) {
	if names = slices.Clone(o.files.Systems); len(names) > 0 {
		if o.paired() {
			names[0] = "Baseline: " + names[0]
		}
		return names
	}
	if o.paired() {
		names = []string{"Baseline"}
	}
	for i := 1; len(names) < count; i++ {
		names = append(names, "System "+strconv.Itoa(i))
	}
	return names
}
