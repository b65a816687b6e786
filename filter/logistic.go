package filter

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	ridge       = 2.0 // the precision of the prior on the weight of a standardised feature
	newtonSteps = 12
	newtonDone  = 0.05 // nats that a step must promise for another to follow
)

// logistic holds the weights of features, and then a bias.
type logistic []float64

// odds returns ln p(x | noise) / p(x | good).
func (l logistic) odds(x []float64) float64 { return floats.Dot(l[:len(x)], x) + l[len(x)] }

// fitLogistic fits a regression by Newton's method, from start unless that is nil. It returns nil if a class is empty.
func fitLogistic(good, noise [][]float64, start logistic) logistic {
	if len(good) == 0 || len(noise) == 0 {
		return nil
	}
	r := regression{classes: [2][][]float64{good, noise}, offset: math.Log(float64(len(noise)) / float64(len(good)))}
	r.scalePenalties()
	n := len(r.penalties)
	l := make(logistic, n)
	if start != nil && r.loss(start) < r.loss(l) {
		copy(l, start)
	}
	loss := r.loss(l)
	for range newtonSteps {
		gradient, hessian := r.derivatives(l)
		var cholesky mat.Cholesky
		var step mat.VecDense
		if !cholesky.Factorize(mat.NewSymDense(n, hessian)) || cholesky.SolveVecTo(&step, mat.NewVecDense(n, gradient)) != nil {
			break
		}
		before, next := loss, make(logistic, n)
		for size := 1.0; size > 1e-3 && loss == before; size /= 2 {
			floats.AddScaledTo(next, l, -size, step.RawVector().Data)
			if after := r.loss(next); after < loss {
				l, loss = next, after
			}
		}
		if before-loss < newtonDone {
			break
		}
	}
	return l
}

type regression struct {
	classes   [2][][]float64 // good, noise
	offset    float64        // takes the sizes of the classes out of the bias
	penalties []float64
}

func (r *regression) scalePenalties() {
	n := len(r.classes[0][0])
	sums, squares, rows := make([]float64, n), make([]float64, n), 0.0
	for _, class := range r.classes {
		for _, x := range class {
			for i, value := range x {
				sums[i], squares[i] = sums[i]+value, squares[i]+value*value
			}
			rows++
		}
	}
	for i := range n {
		r.penalties = append(r.penalties, ridge*max(0.01, squares[i]/rows-sums[i]*sums[i]/rows/rows))
	}
	r.penalties = append(r.penalties, 1e-4)
}

func (r *regression) loss(l logistic) (sum float64) {
	for label, class := range r.classes {
		for _, x := range class {
			wrong := (l.odds(x) + r.offset) * float64(1-2*label)
			sum += max(0, wrong) + math.Log1p(math.Exp(-math.Abs(wrong)))
		}
	}
	for i, penalty := range r.penalties {
		sum += penalty * l[i] * l[i] / 2
	}
	return sum
}

// derivatives returns the gradient of the loss and the upper triangle of its Hessian.
func (r *regression) derivatives(l logistic) (gradient, hessian []float64) {
	n := len(l)
	gradient, hessian = make([]float64, n), make([]float64, n*n)
	row := make([]float64, n)
	row[n-1] = 1
	for label, class := range r.classes {
		for _, x := range class {
			copy(row, x)
			p := sigmoid(l.odds(x) + r.offset)
			floats.AddScaled(gradient, p-float64(label), row)
			if curvature := p * (1 - p); curvature > 1e-4 {
				for i, value := range row {
					floats.AddScaled(hessian[i*n+i:(i+1)*n], curvature*value, row[i:])
				}
			}
		}
	}
	for i, penalty := range r.penalties {
		gradient[i] += penalty * l[i]
		hessian[i*n+i] += penalty
	}
	return gradient, hessian
}
