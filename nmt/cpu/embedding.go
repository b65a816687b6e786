package cpu

import "github.com/tandem-mt/tandem/nmt/kernel"

// Embed implements kernel.Backend.
func (b *Backend) Embed(e kernel.Embedding, y kernel.Matrix) {
	tokens, positions, dropout := ints(e.Tokens), ints(e.Positions), b.dropout(e.Dropout)
	table, encodings := floats(e.Table), floats(e.Encodings)
	out := shaped(y, tokens.rows, table.cols)
	b.eachRow(out.rows, func(_ *worker, i int) {
		row := out.row(i)
		copy(row, encodings.row(int(positions.row(i)[0])))
		b.simd.Axpy(row, table.row(int(tokens.row(i)[0])), e.Scale)
		dropout.apply(row, row, i)
	})
}

// EmbedGrad implements kernel.Backend. Each task owns some of the table's rows.
func (b *Backend) EmbedGrad(e kernel.Embedding, dy, dTable kernel.Matrix) {
	tokens, dropout, table := ints(e.Tokens), b.dropout(e.Dropout), floats(dTable)
	dOut := shaped(dy, tokens.rows, table.cols)
	tasks := max(1, b.pool.threads())
	b.pool.run(tasks, func(w *worker, task int) {
		masked := grow(&w.row, table.cols)
		for i := range tokens.rows {
			if token := int(tokens.row(i)[0]); token%tasks == task {
				b.simd.Axpy(table.row(token), dropout.apply(masked, dOut.row(i), i), e.Scale)
			}
		}
	})
}
