package rpc

import (
	"context"
	"log/slog"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// logSender is a slog.Handler that passes records to the host. Groups become dotted keys.
type logSender struct {
	send   func(*pb.LogRecord)
	prefix string
	attrs  []*pb.Attribute
}

func (logSender) Enabled(context.Context, slog.Level) bool { return true }

func (h logSender) WithGroup(name string) slog.Handler {
	if name != "" {
		h.prefix += name + "."
	}
	return h
}

func (h logSender) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Clip(h.attrs)
	for _, attr := range attrs {
		h.attrs = appendAttr(h.attrs, h.prefix, attr)
	}
	return h
}

func (h logSender) Handle(_ context.Context, record slog.Record) error {
	attrs := slices.Clip(h.attrs)
	for attr := range record.Attrs {
		attrs = appendAttr(attrs, h.prefix, attr)
	}
	h.send(&pb.LogRecord{Level: int32(record.Level), Message: valid(record.Message), Attributes: attrs})
	return nil
}

func appendAttr(attrs []*pb.Attribute, prefix string, attr slog.Attr) []*pb.Attribute {
	value := attr.Value.Resolve()
	if value.Kind() != slog.KindGroup {
		return append(attrs, &pb.Attribute{Key: valid(prefix + attr.Key), Value: encodeValue(value.Any())})
	}
	if attr.Key != "" {
		prefix += attr.Key + "."
	}
	for _, member := range value.Group() {
		attrs = appendAttr(attrs, prefix, member)
	}
	return attrs
}

// replay logs a plugin's record in the host. Either may be nil.
func replay(ctx context.Context, log *slog.Logger, record *pb.LogRecord) {
	if log == nil || record == nil {
		return
	}
	attrs := mapSlice(record.Attributes, func(a *pb.Attribute) slog.Attr { return slog.Any(a.Key, decodeValue(a.Value)) })
	log.LogAttrs(ctx, slog.Level(record.Level), record.Message, attrs...)
}
