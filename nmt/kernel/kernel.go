// Package kernel is the interface between neural models and the hardware that runs them.
//
// Operands are views of opaque buffers. Whatever changes from one training step to the next, shapes
// aside, lives in a buffer too. Batches are packed: the rows of a matrix are the tokens of several
// sentences, without padding. Operands are Float32 or of the type Grain.Operand unless marked, and
// logarithms are natural.
//
// The same calls give the same results, whatever a back end's thread count.
// Operands of the wrong shape are a programming error, and may panic.
package kernel

// Backend runs kernels in the order of the calls, but perhaps after they have returned. It serves one
// goroutine at a time. Back ends of one device share buffers, once the one that wrote them has been flushed.
type Backend interface {
	Grain() Grain
	// Flush starts the kernels that have been held back. A run of kernels between two flushes costs
	// little to start again, if it has the same buffers and its rows fall in the same buckets.
	Flush()

	Alloc(t Type, n int) Buffer
	// Constant returns a view of weights that will not change while the view is in use, so that
	// products can keep them in the form that suits them.
	Constant(weights Matrix) Matrix
	// Refresh tells a constant that is not in use that its weights have changed after all.
	Refresh(constant Matrix)

	WriteFloats(dst Matrix, src []float32)
	WriteInts(dst Matrix, src []int32)
	// Fetch reads src as it is now. Its values are in dst once wait has returned.
	Fetch(dst []float32, src Matrix) (wait func())
	ReadInts(dst []int32, src Matrix)
	Copy(dst, src Matrix)
	Add(dst, src Matrix)
	Zero(m Matrix)
	Scale(m Matrix, factor float32)
	// Gather sets row i of dst to row rows[i] of src. rows is Int32, [dst's rows x 1].
	Gather(dst, src, rows Matrix)
	// Scatter delivers row i of src to row rows[i] of dst, and leaves other rows. No row may be named twice.
	Scatter(dst Gradient, src, rows Matrix)

	Product(p Product)
	// EpilogueGrad writes to dx the gradient of the product whose epilogue gave y, and adds its
	// column sums to dBias, if present. dx may be dy, and must be if the epilogue has neither ReLU nor dropout.
	EpilogueGrad(e Epilogue, y, dy, dx, dBias Matrix)

	// Activate writes dropout(f(x)).
	Activate(f Activation, d Dropout, x, y Matrix)
	ActivateGrad(f Activation, d Dropout, x, dy Matrix, dx Gradient)

	Embed(e Embedding, y Matrix)
	// EmbedGrad adds to dTable.
	EmbedGrad(e Embedding, dy, dTable Matrix)

	LayerNorm(n LayerNorm, y Matrix)
	// LayerNormGrad adds to dGain and dBias.
	LayerNormGrad(n LayerNorm, dy Matrix, dx Gradient, dGain, dBias Matrix)

	Attention(a Attention, y Matrix)
	// AttentionGrad adds to dVector, which is left out if a.Vector is.
	AttentionGrad(a Attention, dy Matrix, dq, dk, dv Gradient, dVector Matrix)
	CachedAttention(a CachedAttention, y Matrix)

	LSTM(l LSTM)
	// LSTMGrad overwrites dGates and dPrevious. dCell may be left out.
	LSTMGrad(l LSTM, dHidden, dCell, dGates, dPrevious Matrix)
	GRU(g GRU)
	// GRUGrad overwrites dInput and dRecurrent.
	GRUGrad(g GRU, dHidden, dInput, dRecurrent Matrix, dPrevious Gradient)

	// Likelihood writes the log-probabilities of given tokens (Int32, [rows x k]) under each row of logits
	// [rows x vocabulary]. If out has a column more than k, that gets the row's entropy.
	Likelihood(logits, tokens, out Matrix)
	CrossEntropy(c CrossEntropy)
	// TopK writes each row's most probable tokens (Int32, [rows x k]) and their log-probabilities,
	// best first, with ties going to the lower id. It may overwrite logits [rows x vocabulary].
	TopK(logits, tokens, logProbs Matrix)

	// Clip scales grad [1 x parameters] down so that its Euclidean norm is at most limit.
	Clip(grad Matrix, limit float32)
	Penalise(p Penalty)
	Update(u Update)
}
