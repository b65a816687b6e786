package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
)

type shouter struct{ io.Closer }

func (shouter) Translate(_ context.Context, lines []string) (lists [][]protocol.Hypothesis, _ error) {
	for _, line := range lines {
		lists = append(lists, []protocol.Hypothesis{{Text: strings.ToUpper(line)}})
	}
	return lists, nil
}

func TestTranslateAnswersEachLineAndCanBeInterrupted(t *testing.T) {
	in, keyboard := io.Pipe()
	screen, out := io.Pipe()
	defer keyboard.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result := make(chan error)
	go func() { result <- translateStream(ctx, shouter{}, in, out, 0) }()

	answers := bufio.NewScanner(screen)
	for _, line := range []string{"", "a", "zwei worte"} {
		fmt.Fprintln(keyboard, line)
		if !answers.Scan() || answers.Text() != strings.ToUpper(line) {
			t.Fatalf("%q gave %q", line, answers.Text())
		}
	}
	interrupt()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFlagOfAnotherEngineIsRefused(t *testing.T) {
	flags := decodeFlags{given: map[string]string{"decode.table_limit": "5"}}
	_, err := flags.values(protocol.Component{Name: "nmt"}, nil)
	if want := "--table-limit does not apply to a model of the engine nmt"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
