package sdk

import (
	"context"
	"fmt"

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
