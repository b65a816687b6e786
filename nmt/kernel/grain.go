package kernel

import "math/bits"

// Grain is the size and the form of work that suit a back end.
type Grain struct {
	// Operand is the type for results that only products and attention read: Float32 or BFloat16.
	Operand Type
	// Rows is the smallest bucket, or 0 if every number of rows is as good as any other.
	Rows int
	// Slack is how many later gradients should have other buffers than one that has just been used,
	// since kernels that read it may still be running beside theirs.
	Slack int
	// Logits is how many should exist at one time.
	Logits int
	// Hypotheses is how many a search should advance at once, or 0 if that depends on the model.
	Hypotheses int
	// Pieces bounds the memory of a search: its hypotheses times the length of their sources.
	Pieces int
}

// Bucket rounds a number of rows up to one of a few, by at most an eighth if it is large.
func (g Grain) Bucket(rows int) int {
	if g.Rows == 0 || rows == 0 {
		return rows
	}
	step := max(g.Rows, 1<<bits.Len(uint(rows-1))/16)
	return (rows + step - 1) / step * step
}
