package corpus

import (
	"bytes"
	"context"
	"os"
)

// CountPlain counts the lines of a regular file that reading would not change: it is uncompressed UTF-8
// without a byte order mark, and every line ends in LF alone. For any other path, plain is false.
func CountPlain(ctx context.Context, path string) (lines int, plain bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	r, err := NewReader(file, path)
	if err != nil {
		return 0, false
	}
	defer r.Close()
	var size int64
	for ctx.Err() == nil && r.fill() {
		block := r.buf[:r.whole]
		if size == 0 { // a decoder would have changed the start
			head := make([]byte, min(len(block), inputBuffer))
			if _, err := file.ReadAt(head, 0); err != nil || !bytes.HasPrefix(block, head) {
				return 0, false
			}
		}
		if !r.valid || bytes.Contains(block, []byte("\r\n")) {
			return 0, false
		}
		r.line, size = r.line+bytes.Count(block, []byte("\n")), size+int64(len(block))
	}
	return r.line, size == info.Size()
}
