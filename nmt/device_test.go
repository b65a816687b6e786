//go:build tandemcuda

package nmt

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/nmt/internal/testbed"
	"github.com/tandem-mt/tandem/nmt/kernel"
)

// A training moves from the processor to the GPU by its checkpoint, and its model moves back.
func TestCheckpointsAndModelsMoveBetweenDevices(t *testing.T) {
	training := toyTraining(t, 9)
	ctx, cancel := context.WithCancel(t.Context())
	training.Progress = func(_ string, done, total int64) {
		if done >= total*7/9 {
			cancel()
		}
	}
	if err := Train(ctx, training); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	training.Device, training.Progress = testbed.Device(t), nil
	model := train(t, training)
	if right := accuracy(t, model, DefaultDecodeOptions()); right < 80 {
		t.Errorf("%d%% of the translations are right", right)
	}
	_, lines, _ := numbers(t, 8, 6)
	want := translate(t, model, 1, 1, lines...)
	for precision, tolerance := range map[string]float64{"fp32": 1e-4, "bf16": 0.05} {
		options := DefaultDecodeOptions()
		options.Precision = precision
		for i, list := range translateWith(t, model.On(training.Device), options, 1, 1, lines...) {
			if got, want := list[0], want[i][0]; got.Text != want.Text || math.Abs(got.Score-want.Score) > tolerance {
				t.Errorf("%s: the GPU gives %+v, and the processor %+v", precision, got, want)
			}
		}
	}
}

func TestTheGPURepeatsItself(t *testing.T) {
	run := func() *Model {
		training := toyTraining(t, 1)
		training.Train, _, _ = numbers(t, 150, 1)
		training.Device = testbed.Device(t)
		return train(t, training)
	}
	if !sameWeights(run(), run()) {
		t.Error("two trainings with one seed differ")
	}
}

// small is a device that cannot hold more than so many elements in a buffer.
type small struct {
	kernel.Device
	kernel.Backend
	most int
}

func (s small) New(precision string) (_ kernel.Backend, err error) {
	s.Backend, err = s.Device.New(precision)
	return s, err
}

func (s small) Alloc(t kernel.Type, n int) kernel.Buffer {
	if n > s.most {
		n = 1 << 40
	}
	return s.Backend.Alloc(t, n)
}

func TestAFullGPUNamesTheSetting(t *testing.T) {
	training := toyTraining(t, 1)
	training.Options.BatchTokens, training.Device = 5000, small{Device: testbed.Device(t), most: 200_000}
	if err := Train(t.Context(), training); !errors.Is(err, kernel.ErrOutOfMemory) || !strings.Contains(err.Error(), "raise accumulate") {
		t.Error(err)
	}
	_, err := untrained(t, training.Options.Architecture, training.Vocabularies, 1).On(small{Device: testbed.Device(t)}).NewTranslator(DefaultDecodeOptions(), 1)
	if !errors.Is(err, kernel.ErrOutOfMemory) || !strings.Contains(err.Error(), "decode.precision") {
		t.Error(err)
	}
}
