package kernel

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

// Activation is a function of one number.
type Activation uint8

// The activations.
const (
	Identity Activation = iota
	Tanh
	GELU  // x Φ(x) (Hendrycks and Gimpel, 2016)
	Swish // x σ(x) (Ramachandran et al., 2017)
)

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
	Encodings         Matrix // [positions x width]; optional, with Positions
	Scale             float32
	Dropout           Dropout
	WordDropout       Dropout // of whole rows of Table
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
// Spans must not overlap in Q, nor in K for the gradient, which leaves other rows as they are.
type Attention struct {
	Q      Matrix // [queries x width]
	K, V   Matrix // [keys x width]
	Spans  Matrix // Int32, [sentences x SpanCols]: first query, number of queries, first key, number of keys
	Heads  int
	Causal bool // a span's i-th query sees its first i+1 keys

	// With Vector [1 x width] there is one head, and a score is Vector · tanh(q + k) (Bahdanau et al., 2015).
	Vector Matrix
}

// CachedAttention is attention in which each query lists the rows that it sees, so that
// hypotheses share their common history and nothing is copied when a beam is reordered.
type CachedAttention struct {
	Q       Matrix // [queries x width]
	K, V    Matrix // [cached rows x width]
	History Matrix // Int32, [queries x longest+1]: the number of rows of K and V, then those rows
	Heads   int
}

// LSTM is the step of a long short-term memory (Hochreiter and Schmidhuber, 1997) after its products:
// Cell = σ(f) Previous + σ(i) tanh(g), and Hidden = σ(o) tanh(Cell).
type LSTM struct {
	Gates        Matrix // [rows x 4 width]: i, f, o and g
	Previous     Matrix // [rows x width]: the last cell
	Hidden, Cell Matrix // out, [rows x width]
}

// GRU is the step of a gated recurrent unit (Cho et al., 2014) after its products. With r and z the
// sums of their two parts, Hidden = σ(z) Previous + (1 - σ(z)) tanh(Input.n + σ(r) Recurrent.n).
type GRU struct {
	Input, Recurrent Matrix // [rows x 3 width]: r, z and n
	Previous         Matrix // [rows x width]
	Hidden           Matrix // out, [rows x width]
}

// The columns of CrossEntropy.Shares. One for each of its Terms follows.
const (
	SoftmaxShare = iota
	GoldShare
	UniformShare
	EntropyShare
	FirstTermShare
)

// The columns of CrossEntropy.Losses. One for each of its Terms follows.
const (
	GoldLoss = iota
	UniformLoss
	FirstTermLoss
)

// CrossEntropy scores each row's distribution p = softmax(Logits) against several target distributions.
// It overwrites Logits with the gradient of a mixture of those cross-entropies and of p's entropy H:
//
//	SoftmaxShare p - GoldShare onehot(Gold) - UniformShare + EntropyShare ∂H/∂Logits ± Σ share Term
type CrossEntropy struct {
	Logits   Matrix // [rows x vocabulary]
	Gold     Matrix // Int32, [rows x 1]
	Terms    []Term
	Shares   Matrix // [rows x FirstTermShare + terms]
	Losses   Matrix // out, [rows x FirstTermLoss + terms]: the cross-entropies, 0 where there is none
	BiasGrad Matrix // [1 x vocabulary]: the gradient's column sums are added to it

	// With Sums [rows x 1] the work is done in two calls, so that Shares may depend on Losses at little cost.
	// The first has no Shares. It writes Losses, and may leave its work for the second in Logits and Sums.
	// There may be no Term with rows, and no EntropyShare.
	Sums Matrix
}

// Term is a part of a CrossEntropy's gradient for its first Values.Rows rows, which may be none.
type Term struct {
	Values Matrix // [at most rows x vocabulary]
	// Teacher says that Values are the logits of a target distribution, which is subtracted.
	// Otherwise they are a gradient, which is added.
	Teacher bool
}

// Penalty is Scale Σ Importance (Weights - Anchor)², whose gradient is added to Grad.
type Penalty struct {
	Weights, Anchor, Grad Matrix // [1 x parameters]
	Importance            Matrix // likewise; 1 if left out
	Scale                 float32
	Loss                  Matrix // out, [1 x 1]
}

// Update takes a step of Adam (Kingma and Ba, 2015), or of plain gradient descent if the moments are
// left out. It then updates a running average of the weights and clears the gradient.
type Update struct {
	Weights, Grad, Average Matrix // [1 x parameters]
	First, Second          Matrix // Adam's moments, likewise
	Beta1, Beta2           float32
	// Schedule is [1 x 3]: the rate and epsilon, both with Adam's bias correction folded in, and the
	// share of the new weights in the average.
	Schedule Matrix
}
