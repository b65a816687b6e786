package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// OpenLoss starts a loss whose chunks lie at the start of the [Memory] that the plugin has inherited.
func (c client) OpenLoss(ctx context.Context, r protocol.LossRequest) (protocol.Computer, error) {
	call, err := openCall(ctx, c, c.plugin.Loss, r.Log, (*pb.LossResponse).GetLog)
	if err != nil {
		return nil, err
	}
	_, err = call.exchange(ctx, &pb.LossRequest{Kind: &pb.LossRequest_Start{Start: &pb.LossStart{
		Component: r.Component, Languages: encodeLanguages(r.Languages), Options: encodeValues(r.Options),
		Inputs: mapValues(r.Inputs, encodeInput), Needs: encodeNeeds(r.Needs), Vocabulary: mapSlice(r.Vocabulary, toBytes), State: r.State}}})
	return computer{call}, err
}

type computer struct {
	call *call[pb.LossRequest, pb.LossResponse]
}

func (c computer) Compute(ctx context.Context, chunk *protocol.Chunk) error {
	_, err := c.call.exchange(ctx, &pb.LossRequest{Kind: &pb.LossRequest_Chunk{Chunk: &pb.Chunk{Rows: int32(chunk.Rows), Update: chunk.Update}}})
	return err
}

func (c computer) State(ctx context.Context) ([]byte, error) {
	response, err := c.call.exchange(ctx, &pb.LossRequest{Kind: &pb.LossRequest_State{State: &pb.GetState{}}})
	return response.GetDone().GetState(), err
}

func (s server) Loss(stream pb.Plugin_LossServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	losses, hasLosses := s.service.(protocol.LossService)
	if start == nil || !hasLosses {
		return errors.New("the first message of Loss must start a loss of this plugin")
	}
	memory, err := s.memory()
	if err != nil {
		return err
	}
	send := serialize(stream.Send)
	needs, vocabulary := decodeNeeds(start.Needs), len(start.Vocabulary)
	computer, err := losses.OpenLoss(ctx, protocol.LossRequest{Component: start.Component, Languages: decodeLanguages(start.Languages),
		Options: decodeValues(start.Options), Inputs: mapValues(start.Inputs, decodeInput), Needs: needs,
		Vocabulary: mapSlice(start.Vocabulary, toString), State: start.State,
		Log: slog.New(logSender{send: func(record *pb.LogRecord) {
			_ = send(&pb.LossResponse{Kind: &pb.LossResponse_Log{Log: record}})
		}})})

	compute := func(message *pb.Chunk) error {
		shared, err := memory.Bytes(needs.ChunkBytes(int(message.Rows), vocabulary))
		if err != nil {
			return err
		}
		chunk := needs.Chunk(shared, int(message.Rows), vocabulary)
		chunk.Update = message.Update
		return computer.Compute(ctx, chunk)
	}
	for done := new(pb.LossDone); err == nil; {
		_ = send(&pb.LossResponse{Kind: &pb.LossResponse_Done{Done: done}}) // Recv tells of a failure
		request, lost := stream.Recv()
		if errors.Is(lost, io.EOF) {
			return nil
		} else if lost != nil {
			return lost
		}
		if done = new(pb.LossDone); request.GetChunk() != nil {
			err = compute(request.GetChunk())
		} else {
			done.State, err = computer.State(ctx)
		}
	}
	return encodeError(err)
}
