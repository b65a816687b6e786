package graph

import "github.com/tandem-mt/tandem/nmt/kernel"

// Rows picks rows of x. index is [rows x 1], and names no row twice if x has a gradient.
func (g *Graph) Rows(x *Tensor, index *Input) *Tensor {
	y := new(Tensor)
	return g.result(y, "rows",
		func() {
			g.backend.Gather(g.output(y, x.Value.Type, index.Value.Rows, x.Value.Cols), x.Value, index.Value)
		},
		func() {
			if !x.constant {
				g.backend.Scatter(g.accumulator(x), y.grad, index.Value)
			}
		},
		x)
}

// Concat sets a and b side by side.
func (g *Graph) Concat(a, b *Tensor) *Tensor {
	y := new(Tensor)
	each := func(whole kernel.Matrix, do func(t *Tensor, columns kernel.Matrix)) {
		do(a, whole.ColSlice(0, a.Value.Cols))
		do(b, whole.ColSlice(a.Value.Cols, whole.Cols))
	}
	forward := func() {
		wider := g.typeOf(a.Value.Type != kernel.Float32 && b.Value.Type != kernel.Float32)
		each(g.output(y, wider, a.Value.Rows, a.Value.Cols+b.Value.Cols), func(t *Tensor, to kernel.Matrix) { g.backend.Copy(to, t.Value) })
	}
	backward := func() {
		each(y.grad, func(t *Tensor, from kernel.Matrix) {
			if d := g.gradient(t); d.Accumulate {
				g.backend.Add(d.Matrix, from)
			} else {
				g.backend.Copy(d.Matrix, from)
			}
		})
	}
	return g.result(y, "concatenation", forward, backward, a, b)
}

// Zeros has as many rows as like. It may only start a Scan or a Recall.
func (g *Graph) Zeros(like *Input, cols int) *Tensor {
	y := &Tensor{constant: true}
	return g.result(y, "zeros", func() { g.backend.Zero(g.output(y, kernel.Float32, like.Value.Rows, cols)) }, nil, &Tensor{node: g.leaf("start")})
}

// Cache holds rows from earlier runs of a graph, in order.
type Cache struct {
	rows kernel.Matrix
	used int
}

// Reset empties the cache.
func (c *Cache) Reset() { c.used = 0 }

func (c *Cache) all() kernel.Matrix { return c.rows.Head(c.used) }

func (c *Cache) append(g *Graph, t kernel.Type, m kernel.Matrix) {
	end := c.used + m.Rows
	if g.grain.Bucket(end) > c.rows.Rows {
		larger := kernel.New(g.backend, t, g.grain.Bucket(end+end/2), m.Cols)
		if c.used > 0 {
			g.backend.Copy(larger.RowSlice(0, c.used), c.all())
		}
		c.rows = larger
	}
	g.backend.Copy(c.rows.RowSlice(c.used, end), m)
	c.used = end
}

// Recall picks rows of a cache, which starts as the rows of initial. It has no gradient.
func (g *Graph) Recall(cache *Cache, initial *Tensor, index *Input) *Tensor {
	y := new(Tensor)
	return g.result(y, "recall", func() {
		if cache.used == 0 {
			cache.append(g, kernel.Float32, initial.Value)
		}
		g.backend.Gather(g.output(y, kernel.Float32, index.Value.Rows, initial.Value.Cols), cache.all(), index.Value)
	}, nil, initial)
}

// Remember appends x, which must depend on the cache's Recall, to the cache.
func (g *Graph) Remember(cache *Cache, x *Tensor) {
	g.result(new(Tensor), "remember", func() { cache.append(g, kernel.Float32, x.Value) }, nil, x)
}
