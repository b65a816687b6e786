package sdk

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Noise makes a noisy corpus from a clean one.
type Noise interface {
	// Add reads the input [Clean], and those of its [Corpus] options, and writes the new corpus,
	// clean pairs included.
	Add(ctx context.Context, job *Job, out NoisyCorpus) error
}

// NoisyCorpus holds the paths of three plain text files, which get a line for each pair.
type NoisyCorpus struct {
	Source, Target string
	Labels         string // "clean", or the kind of noise
}

// Extend writes the pairs of a clean corpus, and after them those that noisy makes of each, under a label.
func (c NoisyCorpus) Extend(clean Input, label string, noisy func(clean Pair) []Pair) (err error) {
	var writers [3]*bufio.Writer
	for i, path := range []string{c.Source, c.Target, c.Labels} {
		file, failure := os.Create(path)
		if failure != nil {
			return failure
		}
		writers[i] = bufio.NewWriter(file)
		defer func() { err = errors.Join(err, writers[i].Flush(), file.Close()) }()
	}
	pass := func(label string, derive func(Pair) []Pair) error {
		for pairs, err := range Pairs(clean) {
			if err != nil {
				return err
			}
			for _, pair := range pairs {
				for _, made := range derive(pair) {
					for i, line := range [...]string{made.Source, made.Target, label} {
						fmt.Fprintln(writers[i], strings.ReplaceAll(line, "\n", " "))
					}
				}
			}
		}
		return nil
	}
	if err := pass("clean", func(pair Pair) []Pair { return []Pair{pair} }); err != nil {
		return err
	}
	return pass(label, noisy)
}

// NewNoise declares a kind of noise, which a config chooses with noise.kind.
func NewNoise(name, help string, defaults Noise) Component {
	c := newComponent(protocol.Noise, name, help, defaults)
	c.plan, c.run = planOneStep("noise"), addNoise
	return c
}

func addNoise(ctx context.Context, noise any, job *Job) error {
	out := NoisyCorpus{job.Path(protocol.SourceFile), job.Path(protocol.TargetFile), job.Path(protocol.LabelsFile)}
	err := noise.(Noise).Add(ctx, job, out)
	var lines [3]int64
	for i, path := range []string{out.Source, out.Target, out.Labels} {
		if err == nil {
			lines[i], err = countLines(path)
		}
	}
	if err == nil && (lines[0] != lines[1] || lines[0] != lines[2]) {
		return fmt.Errorf("noise %s wrote %d source lines, %d target lines and %d labels", job.component, lines[0], lines[1], lines[2])
	}
	return err
}
