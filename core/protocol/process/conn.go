package process

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tandem-mt/tandem/core/protocol"
)

// watchedConn tells the watchdog when the plugin is being waited for, lets no answer pass that the plugin
// gave after a fault, and puts the plugin's name to its errors.
type watchedConn struct {
	conn    grpc.ClientConnInterface
	process *Process
}

func (c watchedConn) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	return c.process.receive(func() error { return c.conn.Invoke(ctx, method, request, response, options...) })
}

func (c watchedConn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	defer c.process.watchdog.await()()
	stream, err := c.conn.NewStream(ctx, desc, method, options...)
	return watchedStream{stream, c.process}, err
}

type watchedStream struct {
	grpc.ClientStream
	process *Process
}

func (s watchedStream) SendMsg(message any) error {
	defer s.process.watchdog.await()()
	return s.ClientStream.SendMsg(message)
}

func (s watchedStream) RecvMsg(message any) error {
	return s.process.receive(func() error { return s.ClientStream.RecvMsg(message) })
}

func (p *Process) receive(call func() error) error {
	done := p.watchdog.await()
	err := call()
	done()
	p.watchdog.answers.Add(1)
	p.child.stdout.flush()
	if f := p.fault(); f != nil {
		return f
	}
	if s, ok := status.FromError(err); ok && s.Code() == codes.Unknown && p.name != protocol.Builtin {
		return status.Errorf(codes.Unknown, "plugin %s: %s", p.name, s.Message())
	}
	return err
}
