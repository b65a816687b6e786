package lm

// A Discount is what is taken from adjusted counts of 1, of 2, and of 3 or more.
type Discount [3]float64

func (d *Discount) of(count uint32) float64 { return d[min(count, 3)-1] }

// A tally sums up the n-grams of one order.
type tally struct {
	withCount [6]int // by adjusted count; the last is for 5 or more
	kept      int    // by pruning
}

func (t *tally) add(adjusted uint32) { t.withCount[min(adjusted, 5)]++ }

func (t *tally) merge(other tally) {
	for k, count := range other.withCount {
		t.withCount[k] += count
	}
	t.kept += other.kept
}

// discount applies Chen and Goodman's equation 26, where t(k) n-grams have the adjusted count k:
//
//	D(k) = k - (k+1) Y t(k+1) / t(k),   Y = t(1) / (t(1) + 2 t(2))
//
// Small or repetitive text leaves some D(k) undefined or not positive; all three then fall back.
func (t *tally) discount() (d Discount, estimated bool) {
	y := float64(t.withCount[1]) / float64(t.withCount[1]+2*t.withCount[2])
	for k := 1; k <= len(d); k++ {
		d[k-1] = float64(k) - float64(k+1)*y*float64(t.withCount[k+1])/float64(t.withCount[k])
		if t.withCount[k] == 0 || d[k-1] <= 0 {
			return Discount{0.5, 1, 1.5}, false
		}
	}
	return d, true
}
