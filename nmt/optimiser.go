package nmt

import (
	"math"

	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// optimiser is gradient descent, or Adam with the settings of Vaswani et al. (2017). Both keep the
// polynomial-decay average of Shamir and Zhang (2013).
type optimiser struct {
	kernel.Update
	backend kernel.Backend
	options Options
	frozen  []kernel.Matrix // parts of Grad
}

// newOptimiser takes over weights [1 x n.Size()].
func newOptimiser(backend kernel.Backend, n *network.Network, weights kernel.Matrix, options Options) (*optimiser, error) {
	zeros := func(size int) kernel.Matrix { return kernel.New(backend, kernel.Float32, 1, size) }
	o := &optimiser{backend: backend, options: options, Update: kernel.Update{
		Weights: weights, Grad: zeros(n.Size()), Average: zeros(n.Size()), Schedule: zeros(3),
	}}
	if options.Optimizer != "sgd" {
		o.First, o.Second, o.Beta1, o.Beta2 = zeros(n.Size()), zeros(n.Size()), 0.9, 0.98
	}
	var err error
	o.frozen, err = n.Parts(o.Grad, options.Freeze)
	return o, err
}

// rate is the learning rate of an update, counted from 1, after so many validations without a new lowest loss.
func (o Options) rate(update, plateaus int) float64 {
	t, warmup := float64(update), float64(o.Warmup)
	rate := o.LearningRate * min(1, t/warmup)
	switch o.Schedule {
	case "inverse-sqrt":
		rate *= min(1, math.Sqrt(warmup/t))
	case "plateau":
		rate *= math.Pow(o.Decay, float64(plateaus))
	}
	return rate
}

// step makes the given update, counted from 1.
func (o *optimiser) step(update int, rate float64) {
	const epsilon = 1e-8
	for _, grad := range o.frozen {
		o.backend.Zero(grad)
	}
	if o.options.Clip > 0 {
		o.backend.Clip(o.Grad, float32(o.options.Clip))
	}
	t := float64(update)
	correction := math.Sqrt(1 - math.Pow(float64(o.Beta2), t)) // 1 for gradient descent
	rate *= correction / (1 - math.Pow(float64(o.Beta1), t))

	// With the share (η+1)/(t+η), the mean age of the average is t/(η+2).
	share := 1.0
	if o.options.Averaging > 0 {
		eta := 1/o.options.Averaging - 2
		share = (eta + 1) / (t + eta)
	}
	o.backend.WriteFloats(o.Schedule, []float32{float32(rate), float32(epsilon * correction), float32(share)})
	o.backend.Update(o.Update)
	o.backend.Flush()
}

// state names what a checkpoint must hold of the optimiser.
func (o *optimiser) state() map[string]kernel.Matrix {
	state := map[string]kernel.Matrix{"weights": o.Weights, "average": o.Average}
	if o.First.Present() {
		state["first"], state["second"] = o.First, o.Second
	}
	return state
}
