package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

// TestMain lets the test binary double as a plugin, or a host: "act ROLE" are then its arguments.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "act" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "chatty":
		fmt.Println("loading my model")
	case "chatty-without-newline":
		fmt.Print("loading my model")
	case "broken":
		fmt.Fprintln(os.Stderr, "no module named numpy")
		os.Exit(3)
	case "future":
		fmt.Println("1|99|unix|socket|grpc|")
		time.Sleep(time.Minute)
	case "stuck":
		time.Sleep(time.Minute)
	case "host":
		actAsHost()
	}
	if err := rpc.Serve(fake{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func actor(role string) Spec {
	self, _ := os.Executable()
	return Spec{Name: role, Command: []string{self, "act", role}}
}

// actAsHost runs a step that never ends, and prints the process ids that it reports.
func actAsHost() {
	plugin, _ := Open(actor("good"))
	process, _ := plugin.Start(context.Background())
	_ = process.Run(context.Background(), protocol.Task{Operation: "spawn"},
		protocol.Monitor{Progress: func(_ string, plugin, child int64) { fmt.Println(plugin, child) }})
	os.Exit(1)
}

// fake is a plugin whose steps misbehave on request, and which translates by repeating.
type fake struct{ protocol.Service }

func (fake) Describe(context.Context) ([]protocol.Component, error) {
	dir, err := os.Getwd()
	return []protocol.Component{{Name: "fake", Help: dir}}, err
}

func (fake) Run(_ context.Context, task protocol.Task, monitor protocol.Monitor) error {
	switch task.Operation {
	case "exit":
		fmt.Fprint(os.Stderr, strings.Repeat("chatter\n", 100_000))
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	case "complain":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(0)
	case "panic":
		var descend func(int)
		descend = func(depth int) {
			if depth == 0 {
				panic("out of cheese")
			}
			descend(depth - 1)
		}
		descend(50)
	case "spawn":
		command := actor("stuck").Command
		child := exec.Command(command[0], command[1:]...)
		child.Stdout = os.Stdout
		if err := child.Start(); err != nil {
			return err
		}
		monitor.Progress("pids", int64(os.Getpid()), int64(child.Process.Pid))
		time.Sleep(time.Minute)
	}
	return errors.New("no such step")
}

func (fake) Translate(context.Context, protocol.TranslateRequest) (protocol.Translator, error) {
	return parrot{}, nil
}

type parrot struct{}

func (parrot) Close() error { return nil }

func (parrot) Translate(_ context.Context, lines []string) (lists [][]protocol.Hypothesis, _ error) {
	for _, line := range lines {
		lists = append(lists, []protocol.Hypothesis{{Text: line}})
	}
	return lists, nil
}
