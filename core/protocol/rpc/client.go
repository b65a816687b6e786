package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// Client is all that a plugin offers.
type Client interface {
	protocol.Service
	protocol.LossService
}

// NewClient returns the host's end of a connection. When a call fails because the plugin is gone or
// has broken the protocol, its error is what explain makes of the cause.
func NewClient(conn grpc.ClientConnInterface, explain func(cause error) error) Client {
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
	if s, ok := status.FromError(err); ok && slices.Contains([]codes.Code{codes.Unknown, codes.InvalidArgument, codes.Aborted}, s.Code()) {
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

// Run leaves it to Recv to tell why a Send failed, which says only that the stream has ended.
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
	call, err := openCall(ctx, c, c.plugin.Translate, request.Log, (*pb.TranslateResponse).GetLog)
	if err != nil {
		return nil, err
	}
	if _, err := call.exchange(ctx, &pb.TranslateRequest{Kind: &pb.TranslateRequest_Model{Model: encodeModel(request)}}); err != nil {
		return nil, err
	}
	return translator{call}, nil
}

type translator struct {
	*call[pb.TranslateRequest, pb.TranslateResponse]
}

func (t translator) Translate(ctx context.Context, lines []string) ([][]protocol.Hypothesis, error) {
	response, err := t.exchange(ctx, &pb.TranslateRequest{Kind: &pb.TranslateRequest_Lines{Lines: &pb.Lines{Lines: lines}}})
	if err != nil {
		return nil, err
	}
	answer := response.GetTranslations().GetLines()
	lists := slices.DeleteFunc(mapSlice(answer, decodeNBest), func(list []protocol.Hypothesis) bool { return len(list) == 0 })
	if len(lists) != len(lines) || len(answer) != len(lines) {
		return nil, t.client.explain(fmt.Errorf("it returned %d translations of %d lines", len(lists), len(lines)))
	}
	return lists, nil
}
