package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/experiment"
)

const waiting = `
source = "de"
target = "en"
plugin.waiter.command = ["tandem-waiter"]
data.text.prefix = "text"
[system.a]
engine = "waiter"
train = "text"
`

// lab is a folder with the config x.toml, in which tandem is started and interrupted.
type lab struct {
	*testing.T
	dir string
	env []string
}

func newLab(t *testing.T, config string) *lab {
	l := &lab{T: t, dir: t.TempDir()}
	l.env = []string{"TMPDIR=" + t.TempDir(), "XDG_CACHE_HOME=" + l.path("cache")}
	l.write("x.toml", config)
	l.write("text.de", "eins zwei drei vier\n")
	l.write("text.en", "one two three four\n")
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) must(err error) {
	if l.Helper(); err != nil {
		l.Fatal(err)
	}
}

func (l *lab) write(name, text string) { l.must(os.WriteFile(l.path(name), []byte(text), 0o666)) }

// read returns "" for a missing file.
func (l *lab) read(name string) string {
	data, _ := os.ReadFile(l.path(name))
	return string(data)
}

func (l *lab) glob(pattern string) []string {
	paths, _ := filepath.Glob(l.path(pattern))
	return paths
}

func (l *lab) equal(got, want any) {
	if l.Helper(); fmt.Sprint(got) != fmt.Sprint(want) {
		l.Fatalf("got %v, want %v", got, want)
	}
}

func (l *lab) contains(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func (l *lab) until(what string, ok func() bool) {
	l.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting for %s", what)
		}
	}
}

// host is a running tandem.
type host struct {
	*lab
	cmd    *exec.Cmd
	output string // the file that has it
	ended  chan struct{}
}

func (l *lab) start(args ...string) *host {
	output, err := os.CreateTemp(l.dir, "output")
	l.must(err)
	defer output.Close()
	h := &host{l, exec.Command("tandem", args...), filepath.Base(output.Name()), make(chan struct{})}
	h.cmd.Dir, h.cmd.Stdout, h.cmd.Stderr = l.dir, output, output
	h.cmd.Env = append(h.cmd.Environ(), l.env...)
	l.must(h.cmd.Start())
	go func() { _ = h.cmd.Wait(); close(h.ended) }()
	l.Cleanup(func() { h.signal(syscall.SIGKILL) })
	return h
}

func (h *host) over() bool {
	select {
	case <-h.ended:
		return true
	default:
		return false
	}
}

// signal sends a signal that ends the process, and waits for that.
func (h *host) signal(signal syscall.Signal) string {
	if err := h.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		h.must(err)
	}
	h.until("tandem to end", h.over)
	return h.read(h.output)
}

// wait returns the output of a process that ends with the given status.
func (h *host) wait(status int) string {
	h.Helper()
	if h.until("tandem to end", h.over); h.cmd.ProcessState.ExitCode() != status {
		h.Fatalf("%s, want %d:\n%s", h.cmd.ProcessState, status, h.read(h.output))
	}
	return h.read(h.output)
}

// attempt waits for the waiter's attempt number n, from 1.
func (h *host) attempt(n int) sighting {
	h.Helper()
	h.until(fmt.Sprint("attempt ", n), func() bool { return len(h.journal()) >= n || h.over() })
	if len(h.journal()) < n {
		h.Fatalf("tandem ended before attempt %d:\n%s", n, h.read(h.output))
	}
	return h.journal()[n-1]
}

func (l *lab) journal() (attempts []sighting) {
	for line := range strings.Lines(l.read("journal")) {
		var s sighting
		if json.Unmarshal([]byte(line), &s) == nil {
			attempts = append(attempts, s)
		}
	}
	return attempts
}

func (l *lab) status(args ...string) (status experiment.Status) {
	l.Helper()
	l.must(json.Unmarshal([]byte(l.start(append([]string{"status", "--json"}, args...)...).wait(0)), &status))
	return status
}
