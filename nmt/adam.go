package nmt

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
)

// adam is the optimiser with the settings and the schedule of Vaswani et al. (2017), and the
// polynomial-decay averaging of Shamir and Zhang (2013).
type adam struct {
	kernel.Adam
	backend kernel.Backend
	options Options
}

func newAdam(backend kernel.Backend, initial []float32, options Options) *adam {
	zeros := func(n int) kernel.Matrix { return kernel.New(backend, kernel.Float32, 1, n) }
	n := len(initial)
	return &adam{backend: backend, options: options, Adam: kernel.Adam{
		Weights: upload(backend, initial, n), Grad: zeros(n), First: zeros(n), Second: zeros(n), Average: zeros(n),
		Beta1: 0.9, Beta2: 0.98, Schedule: zeros(3),
	}}
}

// step makes the given update, counted from 1.
func (a *adam) step(update int) {
	const epsilon = 1e-8
	t, warmup := float64(update), float64(a.options.Warmup)
	rate := a.options.LearningRate * min(t/warmup, math.Sqrt(warmup/t))
	correction := math.Sqrt(1 - math.Pow(float64(a.Beta2), t))
	rate *= correction / (1 - math.Pow(float64(a.Beta1), t))

	// With the share (η+1)/(t+η), the mean age of the average is t/(η+2).
	share := 1.0
	if a.options.Averaging > 0 {
		eta := 1/a.options.Averaging - 2
		share = (eta + 1) / (t + eta)
	}
	a.backend.WriteFloats(a.Schedule, []float32{float32(rate), float32(epsilon * correction), float32(share)})
	a.backend.Adam(a.Adam)
}

// state names what a checkpoint must hold of the optimiser.
func (a *adam) state() map[string]kernel.Matrix {
	return map[string]kernel.Matrix{"weights": a.Weights, "first": a.First, "second": a.Second, "average": a.Average}
}
