package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// OutputLayer maps hidden states to logits: Hidden Tableᵀ + Bias.
type OutputLayer struct {
	Hidden *Tensor // [rows x width]
	Table  *Tensor // [vocabulary x width]
	Bias   *Tensor // [1 x vocabulary]
	Share  float32 // its weight in an Ensemble's mean; 0 in every layer of a plain mean
}

// Ensemble is one or more output layers with the same rows and vocabulary. Its logits are the mean of
// theirs, so its distribution is the renormalised geometric mean.
type Ensemble []OutputLayer

func (e Ensemble) inputs() (inputs []*Tensor) {
	for _, o := range e {
		inputs = append(inputs, o.Hidden, o.Table, o.Bias)
	}
	return inputs
}

func (e Ensemble) rows() int { return e[0].Hidden.Value.Rows }

// Shortlist is an Ensemble's output layers cut down to some of the vocabulary.
type Shortlist struct{ tables, biases []kernel.Matrix }

// Shortlist cuts e down to the given tokens.
func (g *Graph) Shortlist(e Ensemble, tokens []int32) *Shortlist {
	s, index := new(Shortlist), g.Input()
	index.SetInts(tokens, 1)
	for _, o := range e {
		table, bias := kernel.New(g.backend, kernel.Float32, len(tokens), o.Table.Value.Cols), kernel.New(g.backend, kernel.Float32, 1, len(tokens))
		g.backend.Gather(table, o.Table.Value, index.Value)
		g.backend.Gather(bias.Reshape(0, len(tokens), 1), o.Bias.Value.Reshape(0, o.Bias.Value.Cols, 1), index.Value)
		s.tables, s.biases = append(s.tables, g.backend.Constant(table)), append(s.biases, bias)
	}
	return s
}

// logits returns a borrowed matrix for rows [from, to), of the whole vocabulary if only is nil.
// Its rows are aligned for vector loads, whatever their length.
func (g *Graph) logits(t kernel.Type, e Ensemble, only *Shortlist, from, to int) (sum kernel.Matrix) {
	for i, o := range e {
		table, bias := o.Table.Value, o.Bias.Value
		if only != nil {
			table, bias = only.tables[i], only.biases[i]
		}
		logits := g.borrowPast(0, t, to-from, (o.Table.Value.Rows+7)&^7).ColSlice(0, table.Rows)
		g.backend.Product(kernel.Product{C: logits, A: o.Hidden.Value.RowSlice(from, to), B: table, TransB: true, Bias: bias})
		if o.Share != 0 {
			g.backend.Scale(logits, o.Share)
		}
		if i == 0 {
			sum = logits
		} else {
			g.backend.Add(sum, logits)
			g.release(&logits)
		}
	}
	if len(e) > 1 && e[0].Share == 0 {
		g.backend.Scale(sum, 1/float32(len(e)))
	}
	return sum
}

// ChunkRows is the size of equal chunks of rows that have about so many logits each, or fewer.
func ChunkRows(rows, vocabulary, logits int) int {
	chunks := (rows*vocabulary + logits - 1) / logits
	return (rows + chunks - 1) / chunks
}

// chunkRows is the number of rows whose logits exist at one time.
func (g *Graph) chunkRows(e Ensemble) int {
	return g.grain.Bucket(ChunkRows(e.rows(), e[0].Table.Value.Rows, g.grain.Logits))
}

// eachChunk calls use with the logits of rows [from, to), for all rows in turn.
func (g *Graph) eachChunk(e Ensemble, use func(logits kernel.Matrix, from, to int)) {
	rows, size := e.rows(), g.chunkRows(e)
	for from := 0; from < rows; from += size {
		to := min(from+size, rows)
		logits := g.logits(kernel.Float32, e, nil, from, to)
		use(logits, from, to)
		g.release(&logits)
	}
}

// Logits is [rows x vocabulary]. It has no gradient.
func (g *Graph) Logits(e Ensemble) *Tensor {
	y := new(Tensor)
	return g.result(y, "logits", func() {
		g.release(&y.Value)
		y.Value = g.logits(kernel.Float32, e, nil, 0, e.rows())
	}, nil, e.inputs()...)
}

// Query says what a run of TopK is to find.
type Query struct {
	K int
	// Given, if not nil, has K tokens for each row, which take the place of the most probable.
	Given []int32
	// Groups, if any, divide the rows in order. Tokens are then places in a group's shortlist.
	Groups []Group
}

// Group is consecutive rows that share a shortlist of at least K tokens.
type Group struct {
	Rows      int
	Shortlist *Shortlist
}

// TopK returns the most probable tokens of each row and their log-probabilities, both [rows x K].
func (g *Graph) TopK(e Ensemble, query *Query) (tokens, logProbs *Tensor) {
	tokens, logProbs = new(Tensor), new(Tensor)
	rank := func(logits kernel.Matrix, from, to int) {
		if ids, out := tokens.Value.RowSlice(from, to), logProbs.Value.RowSlice(from, to); query.Given != nil {
			g.backend.Likelihood(logits, ids, out)
		} else {
			g.backend.TopK(logits, ids, out)
		}
	}
	return tokens, g.result(logProbs, "top k", func() {
		tokens.Value.Resize(g.backend, kernel.Int32, e.rows(), query.K)
		if query.Given != nil {
			g.backend.WriteInts(tokens.Value, query.Given)
		}
		g.output(logProbs, kernel.Float32, e.rows(), query.K)
		if len(query.Groups) == 0 {
			g.eachChunk(e, rank)
		}
		from := 0
		for _, group := range query.Groups {
			logits := g.logits(kernel.Float32, e, group.Shortlist, from, from+group.Rows)
			rank(logits, from, from+group.Rows)
			g.release(&logits)
			from += group.Rows
		}
	}, nil, e.inputs()...)
}
