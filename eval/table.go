package eval

// A Table holds one metric's statistics for one system, a row for each segment.
type Table struct {
	metric     Metric
	references int
	size       int
	values     []float64 // [segments][size]
}

// NewTable returns a table of zeros, for statistics counted against the given number of references.
func NewTable(metric Metric, references, segments int) *Table {
	size := metric.Info().Size
	return &Table{metric, references, size, make([]float64, segments*size)}
}

// Len returns the number of segments.
func (t *Table) Len() int { return len(t.values) / t.size }

// Row returns the statistics of segment i, which share the table's memory.
func (t *Table) Row(i int) []float64 { return t.values[i*t.size : (i+1)*t.size : (i+1)*t.size] }

// Append adds the rows of a table of the same metric.
func (t *Table) Append(other *Table) { t.values = append(t.values, other.values...) }

// Sum returns the statistics of the whole corpus.
func (t *Table) Sum() []float64 {
	sum, _ := t.SumOf(func(int) bool { return true })
	return sum
}

// Collapse replaces the rows with their sum, which keeps the corpus score and frees the rest.
func (t *Table) Collapse() { t.values = t.Sum() }

// Result returns the corpus score.
func (t *Table) Result() Result { return NewResult(t.metric, t.references, t.Sum()) }

// Sentence returns the score of segment i alone. For BLEU, turn on EffectiveOrder.
func (t *Table) Sentence(i int) Result { return NewResult(t.metric, t.references, t.Row(i)) }

func add(sum, row []float64) {
	for i, value := range row[:len(sum)] {
		sum[i] += value
	}
}
