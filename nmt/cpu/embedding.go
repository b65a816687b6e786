package cpu

import "github.com/tandem-mt/tandem/nmt/kernel"

// Embed implements kernel.Backend.
func (b *Backend) Embed(e kernel.Embedding, y kernel.Matrix) {
	tokens, table, dropout, words := ints(e.Tokens), floats(e.Table), b.dropout(e.Dropout), b.dropout(e.WordDropout)
	var positions view[int32]
	var encodings view[float32]
	if e.Encodings.Present() {
		positions, encodings = ints(e.Positions), shaped(e.Encodings, e.Encodings.Rows, table.cols)
	}
	out := shaped(y, tokens.rows, table.cols)
	b.eachRow(out.rows, func(_ *worker, i int) {
		row := out.row(i)
		b.simd.Affine(row, table.row(int(tokens.row(i)[0])), e.Scale*words.factor(i), 0)
		if encodings.data != nil {
			b.simd.Axpy(row, encodings.row(int(positions.row(i)[0])), 1)
		}
		dropout.apply(row, row, i)
	})
}

// EmbedGrad implements kernel.Backend. Each task owns some of the table's rows.
func (b *Backend) EmbedGrad(e kernel.Embedding, dy, dTable kernel.Matrix) {
	tokens, table, dropout, words := ints(e.Tokens), floats(dTable), b.dropout(e.Dropout), b.dropout(e.WordDropout)
	dOut := shaped(dy, tokens.rows, table.cols)
	tasks := max(1, b.pool.threads())
	b.pool.run(tasks, func(w *worker, task int) {
		masked := grow(&w.row, table.cols)
		for i := range tokens.rows {
			if token := int(tokens.row(i)[0]); token%tasks == task {
				b.simd.Axpy(table.row(token), dropout.apply(masked, dOut.row(i), i), e.Scale*words.factor(i))
			}
		}
	})
}
