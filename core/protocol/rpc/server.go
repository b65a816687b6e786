package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// server is the plugin's end of the connection.
type server struct {
	pb.UnimplementedPluginServer
	service protocol.Service
	memory  func() (*Memory, error) // of a process that serves one loss at a time
}

func (s server) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.DescribeResponse, error) {
	components, err := s.service.Describe(ctx)
	return &pb.DescribeResponse{Components: mapSlice(components, encodeComponent)}, encodeError(err)
}

func (s server) Plan(ctx context.Context, request *pb.PlanRequest) (*pb.PlanResponse, error) {
	plan, err := s.service.Plan(ctx, decodePlanRequest(request))
	return &pb.PlanResponse{Steps: mapSlice(plan.Steps, encodeStep), Decode: encodeStep(plan.Decode), Needs: encodeNeeds(plan.Needs)}, encodeError(err)
}

func (s server) Run(stream pb.Plugin_RunServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetTask() == nil {
		return errors.New("the first message of Run must be a task")
	}
	shares := make(chan int)
	go func() {
		for {
			request, err := stream.Recv()
			if err != nil {
				return
			}
			select {
			case shares <- int(request.GetThreads()):
			case <-ctx.Done():
			}
		}
	}()
	// A report fails only if the host is gone, and then ctx ends the step.
	send := serialize(stream.Send)
	return encodeError(s.service.Run(ctx, decodeTask(first.GetTask()), protocol.Monitor{
		Threads: shares,
		Progress: func(stage string, done, total int64) {
			_ = send(&pb.RunResponse{Kind: &pb.RunResponse_Progress{Progress: &pb.Progress{Stage: valid(stage), Done: done, Total: total}}})
		},
		Log: slog.New(logSender{send: func(record *pb.LogRecord) {
			_ = send(&pb.RunResponse{Kind: &pb.RunResponse_Log{Log: record}})
		}}),
	}))
}

func (s server) Translate(stream pb.Plugin_TranslateServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetModel() == nil {
		return errors.New("the first message of Translate must be a model")
	}
	send := serialize(stream.Send)
	request := decodeModel(first.GetModel())
	request.Log = slog.New(logSender{send: func(record *pb.LogRecord) {
		_ = send(&pb.TranslateResponse{Kind: &pb.TranslateResponse_Log{Log: record}})
	}})
	translator, err := s.service.Translate(ctx, request)
	if err != nil {
		return encodeError(err)
	}
	return encodeError(errors.Join(answerBatches(ctx, translator, stream.Recv, send), translator.Close()))
}

// answerBatches says that the model is loaded, then translates until the host has no more lines.
func answerBatches(ctx context.Context, translator protocol.Translator,
	receive func() (*pb.TranslateRequest, error), send func(*pb.TranslateResponse) error,
) error {
	var lists [][]protocol.Hypothesis
	for {
		translations := &pb.Translations{Lines: mapSlice(lists, encodeNBest)}
		if err := send(&pb.TranslateResponse{Kind: &pb.TranslateResponse_Translations{Translations: translations}}); err != nil {
			return err
		}
		batch, err := receive()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if lists, err = translator.Translate(ctx, batch.GetLines().GetLines()); err != nil {
			return err
		}
	}
}

// serialize makes a stream's Send safe for concurrent use.
func serialize[M any](send func(M) error) func(M) error {
	var mu sync.Mutex
	return func(message M) error {
		mu.Lock()
		defer mu.Unlock()
		return send(message)
	}
}
