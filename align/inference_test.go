package align

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// randomGrid returns a grid for the forward direction, and a copy of its translation probabilities
// as [generated token][given token, then the empty word].
func randomGrid(random *rand.Rand, n, m int) (*grid, [][]float64) {
	g := &grid{pair: pair{make([]int32, n), make([]int32, m)}}
	g.logProb[forward].factor = 1
	for i := range n {
		g.pair[source][i] = int32(i)
	}
	probs := make([][]float64, m)
	for j := range m {
		for range n {
			p := float32(math.Pow(random.Float64(), 6))
			g.link[forward], probs[j] = append(g.link[forward], p), append(probs[j], float64(p))
		}
		g.null[forward], probs[j] = append(g.null[forward], 1./16), append(probs[j], 1./16)
	}
	return g, probs
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestDiagonalMatchesItsFormula(t *testing.T) {
	const tension = 5.5
	for _, size := range [][2]int{{1, 1}, {1, 7}, {7, 1}, {6, 6}, {13, 40}, {40, 13}} {
		n, m := size[0], size[1]
		g, probs := randomGrid(rand.New(rand.NewPCG(1, 2)), n, m)
		g.inferDiagonal(forward, tension)
		logProb := 0.0
		for j, p := range probs {
			var norm, sum float64
			for i := range n {
				prior := math.Exp(-tension * math.Abs(float64(i+1)/float64(n)-float64(j+1)/float64(m)))
				p[i] *= prior
				norm, sum = norm+prior, sum+p[i]
			}
			sum = sum*(1-diagonalNull)/norm + diagonalNull*p[n]
			logProb += math.Log(sum)
			near(t, "null posterior", float64(g.null[forward][j]), diagonalNull*p[n]/sum, 1e-5)
			for i := range n {
				near(t, "posterior", float64(g.link[forward][j*n+i]), p[i]*(1-diagonalNull)/norm/sum, 1e-5)
			}
		}
		near(t, "log probability", g.logProb[forward].log(), logProb, 1e-4)
	}
}

func TestTensionStaysWhereItFitsAndMovesTowardsTheData(t *testing.T) {
	const n, m, tension = 9, 12, 6.0
	var distance float64
	for j := range m {
		var norm, sum float64
		for i := range n {
			x := math.Abs(float64(i+1)/n - float64(j+1)/m)
			norm, sum = norm+math.Exp(-tension*x), sum+x*math.Exp(-tension*x)
		}
		distance += sum / norm / m
	}
	shapes := []shape{{[2]int{n, m}, 3}}
	near(t, "tension fitted from 6", fitTension(6, distance, forward, shapes), 6, 0.02)
	near(t, "tension fitted from 4", fitTension(4, distance, forward, shapes), 4.9, 0.1)
}

// TestHMMMatchesEnumeration sums over every alignment. The tolerance allows for the beam.
func TestHMMMatchesEnumeration(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 4}, {4, 1}, {4, 5}, {19, 3}} {
		n, m := size[0], size[1]
		random := rand.New(rand.NewPCG(3, 4))
		model := &jumps{probs: make([][band + 1]float32, wordClasses+n)}
		counts := make([]jumpCounts, len(model.probs))
		for i := range n {
			model.class = append(model.class, uint16(wordClasses+i))
		}
		for class := range counts {
			for k := range counts[class] {
				counts[class][k] = random.Int64N(1000) * one
			}
			counts[class][leap] *= 10
		}
		model.estimate(counts)
		jump := func(from, to int) (near, far float64) {
			probs := model.probs[startClass+from]
			if k := to - from + backward; k >= 0 && k < band {
				near = float64(probs[k])
			}
			return near, float64(probs[leap]) / float64(n+1)
		}

		g, probs := randomGrid(random, n, m)
		posterior := make([]float64, m*(n+1))
		var steps, leaps float64 // expected jumps to the next position, and leaps
		// walk returns the probability of all ways on from token j, given that of the way there.
		var walk func(j, position int, before float64) float64
		move := func(j, from, to int, before, emission float64) float64 {
			short, far := jump(from, to)
			rest := emission
			if to <= n {
				rest *= walk(j+1, to, before*(short+far)*emission)
			}
			if leaps += before * far * rest; to == from+1 {
				steps += before * short * rest
			}
			return (short + far) * rest
		}
		walk = func(j, position int, before float64) float64 {
			if j == m {
				return move(j, position, n+1, before, 1)
			}
			null := hmmNull * (probs[j][n] + hmmFloor)
			sum := null * walk(j+1, position, before*null)
			posterior[j*(n+1)+n] += before * sum
			for i := range n {
				p := move(j, position, i+1, before, (1-hmmNull)*(probs[j][i]+hmmFloor))
				posterior[j*(n+1)+i] += before * p
				sum += p
			}
			return sum
		}
		total := walk(0, 0, 1)

		clear(counts)
		g.inferHMM(forward, model, counts)
		for j := range m {
			near(t, "null posterior", float64(g.null[forward][j]), posterior[j*(n+1)+n]/total, 3e-3)
			for i := range n {
				near(t, "posterior", float64(g.link[forward][j*n+i]), posterior[j*(n+1)+i]/total, 3e-3)
			}
		}
		var gotSteps, gotLeaps int64
		for _, c := range counts {
			gotSteps, gotLeaps = gotSteps+c[backward+1], gotLeaps+c[leap]
		}
		near(t, "steps", float64(gotSteps)/one, steps/total, 1e-2)
		near(t, "leaps", float64(gotLeaps)/one, leaps/total, 1e-2)
	}
}

func TestExpDigamma(t *testing.T) {
	const euler = 0.5772156649015329
	for x, want := range map[float64]float64{0.5: -euler - 2*math.Ln2, 1: -euler, 5: 25./12 - euler, 1e6: math.Log(1e6) - 5e-7} {
		near(t, "digamma", math.Log(expDigamma(x)), want, 1e-5)
	}
}

func TestRowFindsItsCellsAndNoOthers(t *testing.T) {
	var builder rowBuilder
	rapid.Check(t, func(t *rapid.T) {
		step, size := rapid.Int32Range(2, 4096).Draw(t, "step"), rapid.Int32Range(0, 2000).Draw(t, "size")
		var cells []cell
		words := []int32{unknown}
		for k := range size {
			cells = append(cells, cell{k * step, [2]float32{float32(k + 1), -float32(k + 1)}})
			words = append(words, k*step, k*step+1)
		}
		table := table{rows: []row{builder.build(cells, nil)}}
		table.null = [2][]float32{make([]float32, size*step+1), {0}}
		var g grid
		g.load(&table, pair{{0}, words})
		for j := range words {
			if want := float32(j % 2 * (j + 1) / 2); g.link[forward][j] != want || g.link[reverse][j] != -want {
				t.Fatalf("word %d has %v and %v, want ±%v", words[j], g.link[forward][j], g.link[reverse][j], want)
			}
		}
	})
}

func TestCountsPassThirtyTwoBits(t *testing.T) {
	for directions := 1; directions <= 2; directions++ {
		table := table{rows: []row{{cells: make([]cell, 2)}}, null: [2][]float32{{0}, {0}}}
		c := counts{directions: directions}
		c.reset(&table)
		workers := []*worker{{}, {}}
		for k := range 30000 {
			c.add(&workers[k%2].pending, directions, 0.5)
			c.add(&workers[k%2].pending, c.nullStart[reverse], 0.25)
		}
		c.moveTo(&table, workers)
		want := [2]float32{15000, 15000 * float32(2-directions)}
		if got := table.rows[0].cells[1].p; got != want || table.null[reverse][0] != 7500 {
			t.Errorf("counts %v and %v, want %v and 7500", got, table.null[reverse][0], want)
		}
	}
}
