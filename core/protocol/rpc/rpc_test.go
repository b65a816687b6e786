package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/tandem-mt/tandem/core/protocol"
)

// recorder is a service that keeps its last request and gives set answers.
type recorder struct {
	request    any
	components []protocol.Component
	plan       protocol.Plan
	lists      [][]protocol.Hypothesis
	run        func(context.Context, protocol.Monitor) error
	err        error
	closed     bool
}

func (r *recorder) Describe(context.Context) ([]protocol.Component, error) {
	return r.components, r.err
}

func (r *recorder) Plan(_ context.Context, request protocol.PlanRequest) (protocol.Plan, error) {
	r.request = request
	return r.plan, r.err
}

func (r *recorder) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	r.request = task
	return r.run(ctx, monitor)
}

func (r *recorder) Translate(_ context.Context, request protocol.TranslateRequest) (protocol.Translator, error) {
	request.Log.Warn("loading")
	request.Log = nil
	r.request = request
	return recordedTranslator{r}, r.err
}

type recordedTranslator struct{ *recorder }

func (r recordedTranslator) Translate(_ context.Context, lines []string) ([][]protocol.Hypothesis, error) {
	r.request = lines
	return r.lists, nil
}

func (r recordedTranslator) Close() error {
	r.closed = true
	return nil
}

func connect(t *testing.T, service protocol.Service) protocol.Service {
	listener := bufconn.Listen(1 << 16)
	s := grpc.NewServer()
	must(t, registrar{service: service}.GRPCServer(nil, s))
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(s.Stop)
	conn, err := grpc.NewClient("passthrough:memory", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return NewClient(conn, func(cause error) error { return fmt.Errorf("explained: %w", cause) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

var (
	languages = protocol.Languages{Source: "de", Target: "en"}
	values    = protocol.Values{"a": false, "b": int64(1<<62 + 1), "c": 2.0, "d": "", "e": []any{}, "f": []any{int64(0), "x"}}
)

func TestDescribeAndPlan(t *testing.T) {
	step := protocol.Step{Name: "n", Operation: "o", Options: values, Inputs: []string{"train"},
		Resources: protocol.Resources{Threads: 1, Memory: 1 << 40, GPUs: 2}}
	service := &recorder{plan: protocol.Plan{Steps: []protocol.Step{step}, Decode: step}, components: []protocol.Component{{
		Kind: protocol.Engine, Name: "toy", Help: "h", Presets: map[string]protocol.Values{"p": values},
		Options: []protocol.Option{{Key: "required", Type: protocol.Corpus},
			{Key: "k", Type: protocol.Int, List: true, Default: []any{}, Help: "h", Choices: []string{"c"}, Min: new(0.0), Max: new(9.0)}},
	}}}
	remote := connect(t, service)
	components, err := remote.Describe(t.Context())
	must(t, err)
	equal(t, components, service.components)

	request := protocol.PlanRequest{Kind: protocol.Engine, Component: "toy", Languages: languages, Options: values, Inputs: []string{"dev"}}
	plan, err := remote.Plan(t.Context(), request)
	must(t, err)
	equal(t, plan, service.plan)
	equal(t, service.request, request)

	for _, service.err = range []error{&protocol.OptionError{Key: "k", Reason: "r"}, errors.New("plain")} {
		_, err = remote.Plan(t.Context(), request)
		equal(t, err, service.err)
	}
}

func TestRun(t *testing.T) {
	service := &recorder{run: func(_ context.Context, m protocol.Monitor) error {
		m.Progress("before", 1, 2)
		m.Log.With("a", 1).WithGroup("g").Warn("bad \xff", "b", 0.5, slog.Group("h", "c", errors.New("x")))
		m.Progress("after", int64(<-m.Threads), 0)
		return nil
	}}
	task := protocol.Task{Kind: protocol.Engine, Component: "toy", Languages: languages, Operation: "o", Options: values,
		Dir: "/caf\xe9", Threads: 1, MaxThreads: 8,
		Inputs: map[string]protocol.Input{"i": {Path: "p", Source: "s", Target: "t", Languages: languages, References: []string{"r"}}}}
	var log bytes.Buffer
	var reports []string
	shares := make(chan int, 1)
	must(t, connect(t, service).Run(t.Context(), task, protocol.Monitor{
		Threads: shares, Log: slog.New(slog.NewTextHandler(&log, nil)),
		Progress: func(stage string, done, total int64) {
			if reports = append(reports, fmt.Sprint(stage, done, total)); len(reports) == 1 {
				shares <- 7
			}
		}}))
	equal(t, service.request, task)
	equal(t, reports, []string{"before1 2", "after7 0"})
	if want := "level=WARN msg=\"bad \uFFFD\" a=1 g.b=0.5 g.h.c=x\n"; !strings.HasSuffix(log.String(), want) {
		t.Errorf("log is %q, want %q", log.String(), want)
	}
}

func TestCancellingStopsAStep(t *testing.T) {
	stopped := make(chan struct{})
	service := &recorder{run: func(ctx context.Context, m protocol.Monitor) error {
		m.Progress("started", 0, 0)
		<-ctx.Done()
		close(stopped)
		return nil
	}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := connect(t, service).Run(ctx, protocol.Task{}, protocol.Monitor{Progress: func(string, int64, int64) { cancel() }})
	equal(t, err, context.Canceled)
	<-stopped
}

func TestTranslate(t *testing.T) {
	service := &recorder{lists: [][]protocol.Hypothesis{
		{{Text: "a", Score: -1, Features: []protocol.Feature{{Name: "lm", Values: []float64{1, 2}}}}, {Text: "b"}}, {{}}}}
	var log bytes.Buffer
	request := protocol.TranslateRequest{Engine: "toy", Model: "m", Languages: languages, Options: values, NBest: 2, Threads: 3}
	logged := request
	logged.Log = slog.New(slog.NewTextHandler(&log, nil))
	translator, err := connect(t, service).Translate(t.Context(), logged)
	must(t, err)
	equal(t, service.request, request)
	equal(t, strings.Contains(log.String(), "msg=loading"), true)

	lists, err := translator.Translate(t.Context(), []string{"x", ""})
	must(t, err)
	equal(t, lists, service.lists)
	equal(t, service.request, []string{"x", ""})

	_, err = translator.Translate(t.Context(), []string{"x"})
	equal(t, fmt.Sprint(err), "explained: it returned 2 translations of 1 lines")
	must(t, translator.Close())
	equal(t, service.closed, true)
}
