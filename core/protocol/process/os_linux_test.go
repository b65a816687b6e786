package process

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

// Until the handshake, a timeout is the limit of the rule that goes by what the processes do.
func TestWatchdogSeesWhatProcessesDo(t *testing.T) {
	const limit = 200 * time.Millisecond
	shell := func(script string) protocol.Program {
		return protocol.Program{Name: "p", Command: []string{"/bin/sh", "-c", script}, Timeout: limit}
	}
	for script, want := range map[string]string{"sleep 600": "neither reported nor computed", "kill -STOP $$": "a signal has stopped it"} {
		if _, err := Start(t.Context(), shell(script)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*limit)
	defer cancel()
	if _, err := Start(ctx, shell("(while :; do :; done) & wait")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a busy child: %v", err)
	}
}
