package kernel

// Type is the type of a buffer's elements.
type Type uint8

// The element types.
const (
	Float32 Type = iota
	Int32
	BFloat16
)

// Buffer is memory that only the back end that made it can reach. It lives as long as it is referenced.
type Buffer interface {
	Len() int
}

// Matrix is a row-major view of a buffer. The zero Matrix stands for an operand that is left out.
type Matrix struct {
	Buffer     Buffer
	Type       Type
	Offset     int // of the first element
	Rows, Cols int
	Stride     int // elements from one row to the next
	Room       int // rows after the last that a kernel may overwrite, to fill a bucket
}

// New allocates a matrix of zeros.
func New(backend Backend, t Type, rows, cols int) Matrix {
	return Matrix{Buffer: backend.Alloc(t, rows*cols), Type: t, Rows: rows, Cols: cols, Stride: cols}
}

// Resize gives m, which must own its buffer, a new shape and undefined contents. It allocates only
// to grow, and then with room to spare, since batches differ a little in size.
func (m *Matrix) Resize(backend Backend, t Type, rows, cols int) {
	buffer, bucket := m.Buffer, backend.Grain().Bucket(rows)
	if n := bucket * cols; buffer == nil || buffer.Len() < n || m.Type != t {
		buffer = backend.Alloc(t, n+n/8)
	}
	*m = Matrix{Buffer: buffer, Type: t, Rows: rows, Cols: cols, Stride: cols, Room: bucket - rows}
}

// Present reports whether m is an operand at all.
func (m Matrix) Present() bool { return m.Buffer != nil }

// RowSlice is the view of rows [from, to).
func (m Matrix) RowSlice(from, to int) Matrix {
	if to != m.Rows {
		m.Room = 0
	}
	m.Offset += from * m.Stride
	m.Rows = to - from
	return m
}

// Head is the view of the first rows of a matrix whose other rows hold nothing.
func (m Matrix) Head(rows int) Matrix {
	m.Rows, m.Room = rows, m.Room+m.Rows-rows
	return m
}

// ColSlice is the view of columns [from, to).
func (m Matrix) ColSlice(from, to int) Matrix {
	m.Offset += from
	m.Cols = to - from
	return m
}

// Reshape is the view of a [rows x cols] matrix that starts offset elements into m, which is one row.
func (m Matrix) Reshape(offset, rows, cols int) Matrix {
	return Matrix{Buffer: m.Buffer, Type: m.Type, Offset: m.Offset + offset, Rows: rows, Cols: cols, Stride: cols}
}

// Upload makes a matrix of rows of cols values.
func Upload(backend Backend, values []float32, cols int) Matrix {
	m := New(backend, Float32, len(values)/cols, cols)
	backend.WriteFloats(m, values)
	return m
}

// Download returns m's values, row by row.
func Download(backend Backend, m Matrix) []float32 {
	values := make([]float32, m.Rows*m.Cols)
	backend.Fetch(values, m)()
	return values
}
