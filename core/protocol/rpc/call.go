package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"google.golang.org/grpc"

	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// call is an open stream in which each request gets any number of log records and one answer.
// The first failure ends it.
type call[Request, Response any] struct {
	client client
	stream grpc.BidiStreamingClient[Request, Response]
	ctx    context.Context // the stream's
	cancel context.CancelFunc
	log    *slog.Logger
	record func(*Response) *pb.LogRecord
}

func openCall[Request, Response any](ctx context.Context, c client,
	method func(context.Context, ...grpc.CallOption) (grpc.BidiStreamingClient[Request, Response], error),
	log *slog.Logger, record func(*Response) *pb.LogRecord,
) (*call[Request, Response], error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := method(ctx)
	if err != nil {
		defer cancel()
		return nil, c.failure(ctx, err)
	}
	return &call[Request, Response]{c, stream, ctx, cancel, log, record}, nil
}

func (c *call[Request, Response]) exchange(ctx context.Context, request *Request) (*Response, error) {
	defer context.AfterFunc(ctx, c.cancel)()
	_ = c.stream.Send(request) // a failure says only that the stream has ended, and Recv tells why
	answer, err := c.receive()
	if err != nil {
		defer c.cancel()
		return nil, c.client.failure(c.ctx, err)
	}
	return answer, nil
}

// receive returns the next answer, and logs the records that come before it.
func (c *call[Request, Response]) receive() (*Response, error) {
	for {
		response, err := c.stream.Recv()
		if err != nil || c.record(response) == nil {
			return response, err
		}
		replay(c.ctx, c.log, c.record(response))
	}
}

func (c *call[Request, Response]) Close() error {
	if c.ctx.Err() != nil {
		return nil
	}
	defer c.cancel()
	_ = c.stream.CloseSend()
	if _, err := c.receive(); err != nil && !errors.Is(err, io.EOF) {
		return c.client.failure(c.ctx, err)
	}
	return nil
}
