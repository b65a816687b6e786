package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// NewClient returns the host's end of a connection. When a call fails because the plugin is gone or
// has broken the protocol, its error is what explain makes of the cause.
func NewClient(conn grpc.ClientConnInterface, explain func(cause error) error) protocol.Service {
	return client{pb.NewPluginClient(conn), explain}
}

type client struct {
	plugin  pb.PluginClient
	explain func(error) error
}

// failure turns the error of a call into the one that the service returned, if it returned one.
func (c client) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if s, ok := status.FromError(err); ok && (s.Code() == codes.Unknown || s.Code() == codes.InvalidArgument) {
		return decodeError(s)
	}
	return c.explain(err)
}

func (c client) Describe(ctx context.Context) ([]protocol.Component, error) {
	response, err := c.plugin.Describe(ctx, &pb.DescribeRequest{})
	if err != nil {
		return nil, c.failure(ctx, err)
	}
	return mapSlice(response.Components, decodeComponent), nil
}

func (c client) Plan(ctx context.Context, request protocol.PlanRequest) (protocol.Plan, error) {
	response, err := c.plugin.Plan(ctx, encodePlanRequest(request))
	if err == nil && len(response.Steps) == 0 {
		err = errors.New("it planned no steps")
	}
	if err != nil {
		return protocol.Plan{}, c.failure(ctx, err)
	}
	return protocol.Plan{Steps: mapSlice(response.Steps, decodeStep), Decode: decodeStep(response.Decode), Needs: decodeNeeds(response.Needs)}, nil
}

// A failed Send says only that the stream has ended, so these methods leave it to Recv to tell why.

func (c client) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	var forwarder sync.WaitGroup
	defer forwarder.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.plugin.Run(ctx)
	if err != nil {
		return c.failure(ctx, err)
	}
	_ = stream.Send(&pb.RunRequest{Kind: &pb.RunRequest_Task{Task: encodeTask(task)}})
	forwarder.Go(func() {
		for threads := range monitor.Shares(ctx) {
			_ = stream.Send(&pb.RunRequest{Kind: &pb.RunRequest_Threads{Threads: int32(threads)}})
		}
	})
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.failure(ctx, err)
		}
		if p := response.GetProgress(); p != nil && monitor.Progress != nil {
			monitor.Progress(p.Stage, p.Done, p.Total)
		}
		replay(ctx, monitor.Log, response.GetLog())
	}
}

func (c client) Translate(ctx context.Context, request protocol.TranslateRequest) (protocol.Translator, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := c.plugin.Translate(ctx)
	if err != nil {
		defer cancel()
		return nil, c.failure(ctx, err)
	}
	t := &translator{client: c, stream: stream, ctx: ctx, cancel: cancel, log: request.Log}
	if _, err := t.exchange(&pb.TranslateRequest{Kind: &pb.TranslateRequest_Model{Model: encodeModel(request)}}); err != nil {
		return nil, err
	}
	return t, nil
}

// translator is an open Translate stream. The first failure ends it.
type translator struct {
	client client
	stream pb.Plugin_TranslateClient
	ctx    context.Context // the stream's
	cancel context.CancelFunc
	log    *slog.Logger
}

func (t *translator) Translate(ctx context.Context, lines []string) ([][]protocol.Hypothesis, error) {
	defer context.AfterFunc(ctx, t.cancel)()
	answer, err := t.exchange(&pb.TranslateRequest{Kind: &pb.TranslateRequest_Lines{Lines: &pb.Lines{Lines: lines}}})
	if err != nil {
		return nil, err
	}
	lists := slices.DeleteFunc(mapSlice(answer.Lines, decodeNBest), func(list []protocol.Hypothesis) bool { return len(list) == 0 })
	if len(lists) != len(lines) || len(answer.Lines) != len(lines) {
		return nil, t.client.explain(fmt.Errorf("it returned %d translations of %d lines", len(lists), len(lines)))
	}
	return lists, nil
}

func (t *translator) exchange(request *pb.TranslateRequest) (*pb.Translations, error) {
	_ = t.stream.Send(request)
	answer, err := t.receive()
	if err != nil {
		defer t.cancel()
		return nil, t.client.failure(t.ctx, err)
	}
	return answer, nil
}

// receive returns the next answer, and logs the records that come before it.
func (t *translator) receive() (*pb.Translations, error) {
	for {
		response, err := t.stream.Recv()
		if err != nil {
			return nil, err
		}
		if answer := response.GetTranslations(); answer != nil {
			return answer, nil
		}
		replay(t.ctx, t.log, response.GetLog())
	}
}

func (t *translator) Close() error {
	if t.ctx.Err() != nil {
		return nil
	}
	defer t.cancel()
	_ = t.stream.CloseSend()
	if _, err := t.receive(); err != nil && !errors.Is(err, io.EOF) {
		return t.client.failure(t.ctx, err)
	}
	return nil
}
