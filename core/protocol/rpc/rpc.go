// Package rpc carries a [protocol.Service] between processes, as gRPC over hashicorp/go-plugin.
package rpc

//go:generate protoc -I. --go_out=internal/pb --go_opt=paths=source_relative --go-grpc_out=internal/pb --go-grpc_opt=paths=source_relative plugin.proto
//go:generate go test -run TestPythonDescriptor . -update

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/tap"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// The cookie only tells a plugin that a host started it. It is no secret.
const (
	cookieKey   = "TANDEM_PLUGIN"
	cookieValue = "tandem"
)

// QuietLine is what a plugin prints after the handshake, to promise that it will print nothing else.
const QuietLine = "tandem: quiet\n"

// Handshake is what host and plugin must agree on.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: protocol.Version, MagicCookieKey: cookieKey, MagicCookieValue: cookieValue}
}

// Serve offers service to the host that started this process. The process ends when the host does.
func Serve(service protocol.Service) error {
	if os.Getenv(cookieKey) != cookieValue {
		return errors.New("this is a Tandem plugin, which tandem starts itself: give it as the command of a [plugin.NAME] table")
	}
	exitWithHost()

	// Before its first call, go-plugin sends os.Stdout and os.Stderr through gRPC, which loses a dying
	// plugin's last words. The host reads the real ones.
	stdout, stderr := os.Stdout, os.Stderr
	restoreOutput := sync.OnceFunc(func() {
		os.Stdout, os.Stderr = stdout, stderr
		_, _ = io.WriteString(stdout, QuietLine)
	})
	onCall := grpc.InTapHandle(func(ctx context.Context, _ *tap.Info) (context.Context, error) {
		restoreOutput()
		return ctx, nil
	})
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake(),
		Plugins:         plugin.PluginSet{"tandem": registrar{service: service}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32), onCall)...)
		},
	})
	return nil
}

// exitWithHost ends this process and its children when standard input ends, or on SIGTERM.
// The host holds that pipe open, and the system closes it however the host dies.
func exitWithHost() {
	gone, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	context.AfterFunc(gone, func() {
		killOwnGroup()
		os.Exit(1)
	})
}

// registrar adds the service to go-plugin's gRPC server.
type registrar struct {
	plugin.NetRPCUnsupportedPlugin
	service protocol.Service
}

func (r registrar) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	pb.RegisterPluginServer(s, server{service: r.service, memory: sync.OnceValues(inheritedMemory)})
	return nil
}

func (registrar) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported // the host calls NewClient
}
