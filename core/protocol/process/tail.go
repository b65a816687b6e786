package process

import (
	"regexp"
	"strings"
	"sync"
)

const (
	tailBytes    = 256 << 10
	excerptLines = 20
	excerptWidth = 300
)

// goCrash matches the line that starts a Go program's crash report, which gives the cause first.
var goCrash = regexp.MustCompile(`(?m)^(panic|fatal error|SIG[A-Z]+): `)

// tail keeps the end of what is written to it. It is safe for concurrent use.
type tail struct {
	mu    sync.Mutex
	data  []byte
	total int64
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += int64(len(p))
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(p), nil
}

func (t *tail) written() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

// excerpt returns the lines most likely to explain a failure, as the end of an error message.
func (t *tail) excerpt() string {
	t.mu.Lock()
	output := strings.TrimSpace(string(t.data))
	t.mu.Unlock()
	if output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	first := max(0, len(lines)-excerptLines)
	if crash := goCrash.FindStringIndex(output); crash != nil {
		first = min(first, strings.Count(output[:crash[0]], "\n"))
	}
	excerpt := "; its last output:"
	for _, line := range lines[first:min(len(lines), first+excerptLines)] {
		if len(line) > excerptWidth {
			line = line[:excerptWidth] + "…"
		}
		excerpt += "\n    " + strings.TrimRight(line, "\r")
	}
	return strings.ToValidUTF8(excerpt, "\uFFFD")
}
