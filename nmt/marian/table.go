package marian

import (
	"slices"

	"github.com/tandem-mt/tandem/nmt/network"
)

// table is a row-major matrix. Its methods return new data, since a checkpoint's tensors may share theirs.
type table struct {
	data []float32
	cols int
}

func tableOf(t network.Tensor) table { return table{t.Data, t.Shape[len(t.Shape)-1]} }

func (t table) rows() int           { return len(t.data) / t.cols }
func (t table) row(i int) []float32 { return t.data[i*t.cols:][:t.cols] }

func (t table) tensor() network.Tensor {
	return network.Tensor{Shape: []int{t.rows(), t.cols}, Data: t.data}
}

// pick returns the given rows, and zeros for those that t lacks.
func (t table) pick(rows []int) table {
	picked := table{make([]float32, len(rows)*t.cols), t.cols}
	for i, from := range rows {
		if from >= 0 && from < t.rows() {
			copy(picked.row(i), t.row(from))
		}
	}
	return picked
}

// with returns t and one more row, all of one value.
func (t table) with(value float32) table {
	return table{slices.Concat(t.data, slices.Repeat([]float32{value}, t.cols)), t.cols}
}

func (t table) transposed() table {
	out := table{make([]float32, len(t.data)), t.rows()}
	for i := range out.cols {
		for j, value := range t.row(i) {
			out.data[j*out.cols+i] = value
		}
	}
	return out
}

func (t table) scaled(factor float32) table {
	out := table{slices.Clone(t.data), t.cols}
	for i := range out.data {
		out.data[i] *= factor
	}
	return out
}

// plus adds factor times a vector to each row.
func (t table) plus(factor float32, vector []float32) table {
	out := table{slices.Clone(t.data), t.cols}
	for i := range out.data {
		out.data[i] += factor * vector[i%t.cols]
	}
	return out
}

// columns returns the i-th of n blocks that lie side by side.
func (t table) columns(i, n int) table {
	out := table{make([]float32, 0, len(t.data)/n), t.cols / n}
	for r := range t.rows() {
		out.data = append(out.data, t.row(r)[i*out.cols:][:out.cols]...)
	}
	return out
}

// sideBySide joins blocks of one shape.
func sideBySide(blocks []table) table {
	out := table{make([]float32, 0, len(blocks)*len(blocks[0].data)), len(blocks) * blocks[0].cols}
	for r := range blocks[0].rows() {
		for _, block := range blocks {
			out.data = append(out.data, block.row(r)...)
		}
	}
	return out
}
