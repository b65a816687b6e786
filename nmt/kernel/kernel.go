// Package kernel is the interface between neural models and the hardware that runs them.
//
// Operands are views of opaque buffers. Whatever changes from one training step to the next, shapes
// aside, lives in a buffer too. Batches are packed: the rows of a matrix are the tokens of several
// sentences, without padding. Operands are Float32 unless marked, and logarithms are natural.
//
// A back end's results depend neither on its thread count nor on the other rows of a batch.
// Operands of the wrong shape are a programming error, and may panic.
package kernel

// Backend runs kernels in the order of the calls. It serves one goroutine at a time, but back ends
// of one kind share buffers.
type Backend interface {
	Alloc(t Type, n int) Buffer
	// Constant returns a view of weights that will not change while the view is in use, so that
	// products can keep them in the form that suits them.
	Constant(weights Matrix) Matrix

	WriteFloats(dst Matrix, src []float32)
	WriteInts(dst Matrix, src []int32)
	ReadFloats(dst []float32, src Matrix)
	ReadInts(dst []int32, src Matrix)
	Copy(dst, src Matrix)
	Add(dst, src Matrix)

	Product(p Product)
	// EpilogueGrad writes to dx the gradient of the product whose epilogue gave y, and adds its
	// column sums to dBias. dx may be dy, and must be if the epilogue has neither ReLU nor dropout.
	EpilogueGrad(e Epilogue, y, dy, dx, dBias Matrix)

	Embed(e Embedding, y Matrix)
	// EmbedGrad adds to dTable.
	EmbedGrad(e Embedding, dy, dTable Matrix)

	LayerNorm(n LayerNorm, y Matrix)
	// LayerNormGrad adds to dGain and dBias.
	LayerNormGrad(n LayerNorm, dy Matrix, dx Gradient, dGain, dBias Matrix)

	Attention(a Attention, y Matrix)
	AttentionGrad(a Attention, dy Matrix, dq, dk, dv Gradient)
	CachedAttention(a CachedAttention, y Matrix)

	CrossEntropy(c CrossEntropy)
	// TopK writes each row's most probable tokens (Int32, [rows x k]) and their log-probabilities,
	// best first, with ties going to the lower id. It overwrites logits [rows x vocabulary].
	TopK(logits, tokens, logProbs Matrix)

	Adam(a Adam)
}

// Gradient is an output that is either overwritten or added to.
type Gradient struct {
	Matrix
	Accumulate bool
}

// Dropout clears each element with probability Rate and scales the rest by 1/(1-Rate). The mask is
// a function of the seed, the stream and the element's position, so the backward pass can redraw it.
type Dropout struct {
	Rate   float32
	Seed   Matrix // Int32, [1 x 1]
	Stream uint32 // tells apart the uses of one seed
}

// Epilogue is what follows a product, in this order, while its rows are still in cache.
// ReLU does not go with Residual, since its gradient is read off the output.
type Epilogue struct {
	ReLU     bool
	Dropout  Dropout
	Residual Matrix // added if present
}

// Product is C = A B + Bias, or C += A B.
type Product struct {
	C              Matrix // [m x n]
	A              Matrix // [m x k], or [k x m] if TransA
	B              Matrix // [k x n], or [n x k] if TransB
	TransA, TransB bool
	Bias           Matrix // [1 x n], optional
	Accumulate     bool
	Epilogue       Epilogue
}

// Embedding is y[i] = dropout(Scale*Table[Tokens[i]] + Encodings[Positions[i]]).
type Embedding struct {
	Tokens, Positions Matrix // Int32, [rows x 1]
	Table             Matrix // [vocabulary x width]
	Encodings         Matrix // [positions x width]
	Scale             float32
	Dropout           Dropout
}

// LayerNorm standardises each row of X, then applies a gain and a bias (Ba et al., 2016).
type LayerNorm struct {
	X          Matrix // [rows x width]
	Gain, Bias Matrix // [1 x width]
	Epsilon    float32
}

// SpanCols is the width of Attention.Spans.
const SpanCols = 4

// Attention is multi-head scaled dot-product attention (Vaswani et al., 2017) within each span.
// For the gradient, the spans must cover each row of Q and K exactly once.
type Attention struct {
	Q      Matrix // [queries x width]
	K, V   Matrix // [keys x width]
	Spans  Matrix // Int32, [sentences x SpanCols]: first query, number of queries, first key, number of keys
	Heads  int
	Causal bool // a span's i-th query sees its first i+1 keys
}

// CachedAttention is attention in which each query lists the rows that it sees, so that
// hypotheses share their common history and nothing is copied when a beam is reordered.
type CachedAttention struct {
	Q       Matrix // [queries x width]
	K, V    Matrix // [cached rows x width]
	History Matrix // Int32, [queries x longest+1]: the number of rows of K and V, then those rows
	Heads   int
}

// CrossEntropy scores logits against a mixture of the gold token and the uniform distribution
// (label smoothing; Szegedy et al., 2016), and overwrites them.
type CrossEntropy struct {
	Logits    Matrix  // [rows x vocabulary]
	Gold      Matrix  // Int32, [rows x 1]
	Smoothing float32 // the share of the uniform distribution
	Losses    Matrix  // out, [rows x 2]: the cross-entropy, and the gold token's negative log-probability

	// With Weights [rows x 1], Logits becomes the gradient of the weighted sum of cross-entropies.
	Weights Matrix
}

// Adam takes a step of Kingma and Ba's (2015) method, updates a running average of the weights and
// clears the gradient. All operands but Schedule are [1 x parameters].
type Adam struct {
	Weights, Grad, First, Second, Average Matrix
	Beta1, Beta2                          float32
	// Schedule is [1 x 3]: the rate and epsilon, both with the bias correction folded in, and the
	// share of the new weights in the average.
	Schedule Matrix
}
