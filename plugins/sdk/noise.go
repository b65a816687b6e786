package sdk

import (
	"cmp"
	"context"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Noise makes a noisy corpus from a clean one.
type Noise interface {
	// Add reads the input [Clean], and those of its [Corpus] options, and emits every pair of the new
	// corpus, one call at a time. A pair's label is "clean" or its kind of noise.
	Add(ctx context.Context, job *Job, emit func(source, target, label string) error) error
}

// NewNoise declares a kind of noise, which a config chooses with noise.kind.
func NewNoise(name, help string, defaults Noise) Component {
	c := newComponent(protocol.Noise, name, help, defaults)
	c.plan, c.run = planOneStep("noise"), addNoise
	return c
}

func addNoise(ctx context.Context, noise any, job *Job) (err error) {
	var files [3]lineWriter
	for i, name := range []string{protocol.SourceFile, protocol.TargetFile, protocol.LabelsFile} {
		if files[i], err = createLines(job.Path(name)); err != nil {
			return err
		}
		defer closeInto(&err, files[i])
	}
	return noise.(Noise).Add(ctx, job, func(source, target, label string) error {
		return cmp.Or(files[0].write(source), files[1].write(target), files[2].write(label))
	})
}
