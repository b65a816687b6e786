package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/eval"
)

// openMetrics starts the plugins of the metrics that are not built in. The caller closes them, even after an error.
func (o *scoreOptions) openMetrics(cmd *cobra.Command, names []string) (metrics []*openComponent, _ error) {
	if len(names) == 0 && (o.plugins.command != "" || o.plugins.settings != nil) {
		return nil, usageError{errors.New("--plugin and --set are for a plugin's metric: name it after -m")}
	}
	for _, name := range names {
		metric, err := o.plugins.open(cmd.Context(), protocol.Metric, name)
		if errors.Is(err, errNoComponent) && o.plugins.command == "" {
			_, faults, _ := strings.Cut(err.Error(), "\n")
			err = usageError{errors.New(strings.TrimSpace(fmt.Sprintf("unknown metric %q: want %s, or a plugin's\n%s", name, scoreMetricNames, faults)))}
		}
		if err != nil {
			return metrics, err
		}
		metrics = append(metrics, metric)
		if o.sentenceLevel || o.pairedAR || o.sets.detail {
			return metrics, usageError{fmt.Errorf("%s is a plugin's metric, which has no --sentence-level, --paired-ar or --detail", name)}
		}
	}
	return metrics, nil
}

// estimateWith scores each system with a plugin's metric, which gives its own intervals and p-values.
func (o *scoreOptions) estimateWith(cmd *cobra.Command, metric *openComponent, texts eval.Corpus) (estimates []eval.Estimate, err error) {
	write := func(lines []string) (path string) {
		if lines != nil && err == nil {
			path, err = metric.writeLines(lines)
		}
		return path
	}
	source, target, _ := strings.Cut(o.languagePair, "-")
	languages := protocol.Languages{Source: source, Target: target}
	test := protocol.Input{Source: write(texts.Source), Target: write(texts.References[0]), Languages: languages}
	for _, reference := range texts.References[1:] {
		test.References = append(test.References, write(reference))
	}
	inputs := map[string]protocol.Input{protocol.Test: test}
	for i, lines := range texts.Systems {
		if i == 1 && o.pairedBS {
			inputs[protocol.Baseline] = inputs[protocol.Output]
		}
		if inputs[protocol.Output] = (protocol.Input{Path: write(lines)}); err != nil {
			return nil, err
		}
		dir, err := metric.run(cmd, pluginJob{Languages: languages, Inputs: inputs, Threads: *o.threads})
		if err != nil {
			return nil, err
		}
		score, err := protocol.ReadScore(dir)
		if err != nil {
			return nil, err
		}
		estimate := eval.Estimate{Name: score.Name, Score: score.Score, Signature: parseSignature(score.Signature)}
		if o.confidence || o.pairedBS {
			if score.CI == nil || i > 0 && score.PValue == nil {
				return nil, usageError{fmt.Errorf("the metric %s gives no interval or p-value", metric.Name)}
			}
			estimate.Low, estimate.High = score.CI[0], score.CI[1]
			estimate.Mean, estimate.CI = (estimate.Low+estimate.High)/2, (estimate.High-estimate.Low)/2
			estimate.PValue = *cmp.Or(score.PValue, new(1.0))
		}
		estimates = append(estimates, estimate)
	}
	return estimates, nil
}

// parseSignature reads "key:value|key:value". A part of another form becomes the value of "settings".
func parseSignature(text string) (signature eval.Signature) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '|' }) {
		key, value, found := strings.Cut(part, ":")
		if !found {
			key, value = "settings", part
		}
		signature = append(signature, eval.Field{Key: key, ShortKey: key, Value: value})
	}
	return signature
}
