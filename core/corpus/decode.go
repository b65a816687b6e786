package corpus

import (
	"bufio"
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const inputBuffer = 1 << 16

// Decompress returns the content of a gzip, zstd, xz or bzip2 stream, which it knows by its first
// bytes, and any other stream as it is. Closing the result does not close r.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	in := bufio.NewReaderSize(r, inputBuffer)
	if _, err := in.Peek(1); err != nil && err != io.EOF {
		return nil, err
	} else if err == io.EOF { // a terminal reports its end only once
		return io.NopCloser(io.MultiReader()), nil
	}
	switch {
	case startsWith(in, "\x1f\x8b"):
		return gzip.NewReader(in)
	case startsWith(in, "\x28\xb5\x2f\xfd"), startsWith(in, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case startsWith(in, "\xfd7zXZ\x00"):
		decoder, err := xz.NewReader(&xzInput{in: in})
		return io.NopCloser(decoder), err
	case startsWith(in, "BZh?1AY&SY"), startsWith(in, "BZh?\x17\x72\x45\x38\x50\x90"): // a block, or the end
		return io.NopCloser(bzip2.NewReader(in)), nil
	}
	return io.NopCloser(in), nil
}

// xzInput insists that the input ends in a stream footer, as the decoder takes an end between blocks for a clean one.
type xzInput struct {
	in   io.Reader
	last uint16 // the last two bytes that are not padding
}

func (x *xzInput) Read(p []byte) (int, error) {
	n, err := x.in.Read(p)
	for _, b := range p[:n] {
		if b != 0 {
			x.last = x.last<<8 | uint16(b)
		}
	}
	if err == io.EOF && x.last != 'Y'<<8|'Z' {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Decode returns r as UTF-8 without a byte order mark: UTF-16 is converted if it has one.
func Decode(r io.Reader) io.Reader {
	in := bufio.NewReaderSize(r, 16) // larger reads bypass the buffer
	if startsWith(in, "\xef\xbb\xbf") || startsWith(in, "\xff\xfe") || startsWith(in, "\xfe\xff") {
		return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	return in
}

// startsWith reports whether in begins with magic, in which ? is any byte. It waits for no more
// input than it needs to tell, so that a short first line on a pipe does not block.
func startsWith(in *bufio.Reader, magic string) bool {
	for i := range len(magic) {
		head, err := in.Peek(i + 1)
		if err != nil || head[i] != magic[i] && magic[i] != '?' {
			return false
		}
	}
	return true
}
