// Package eval scores translations. BLEU, chrF and TER, their confidence intervals and their
// paired tests agree with sacreBLEU 2.6.0 (Post, 2018, "A Call for Clarity in Reporting BLEU
// Scores").
//
// A [Metric] turns each segment into a few sufficient statistics and computes a score from their
// sum. [Score] does both for one system. [Measure] keeps the statistics of each segment in a
// [Table], from which come sentence scores and significance tests, and [Stream] does the same
// for a corpus that need not fit in memory.
package eval

// A Metric computes a score from statistics that add up over segments.
// It is safe for concurrent use.
type Metric interface {
	Info() Info
	// NewCounter returns a counter for use by one goroutine.
	NewCounter() Counter
	// Score computes the score of one segment's statistics or of a weighted sum of several.
	// It is never NaN.
	Score(stats []float64) float64
}

// A Detailer is a [Metric] that can say what a score is made of.
type Detailer interface {
	Details(stats []float64) string
}

// Info describes a metric with its options.
type Info struct {
	Name          string    // as printed: "BLEU", "chrF2++"
	Size          int       // the number of statistics of a segment
	Settings      Signature // all that affects the score, the version last
	NeedsSource   bool
	LowerIsBetter bool
}

// A Segment is what a translation is judged against.
type Segment struct {
	Source     string
	References []string // at least one
}

// A Counter extracts statistics from any number of translations of one segment at a time.
type Counter interface {
	// Prepare analyses a segment, in place of the one before.
	Prepare(segment Segment)
	// Count overwrites stats, of length Info().Size, with the statistics of a translation.
	Count(stats []float64, hypothesis string)
}

// Result is the score of a system or a sentence.
type Result struct {
	Name      string
	Score     float64
	Details   string // empty unless the metric is a [Detailer]
	Signature Signature
}

// NewResult scores statistics that were counted against the given number of references.
func NewResult(metric Metric, references int, stats []float64) Result {
	info := metric.Info()
	result := Result{Name: info.Name, Score: metric.Score(stats), Signature: sign(info, references)}
	if detailer, ok := metric.(Detailer); ok {
		result.Details = detailer.Details(stats)
	}
	return result
}

// ratio is a/b, or 0 if b is not positive.
func ratio(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

// choose returns yes if the condition holds and no otherwise.
func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
