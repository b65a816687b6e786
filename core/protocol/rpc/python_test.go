package rpc

import (
	"encoding/hex"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

var update = flag.Bool("update", false, "rewrite the Python kit's copy of the protocol's descriptor")

func TestPythonDescriptor(t *testing.T) {
	const path = "../../../plugins/python/tandem_plugin/_descriptor.py"
	descriptor, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(pb.File_plugin_proto))
	must(t, err)
	want := "# Generated from plugin.proto by go generate ./core/protocol/rpc. Do not edit.\nDESCRIPTOR = \"\"\"\n"
	for line := range slices.Chunk(descriptor, 52) {
		want += hex.EncodeToString(line) + "\n"
	}
	want += "\"\"\"\n"
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o666))
	}
	got, err := os.ReadFile(path)
	must(t, err)
	if strings.ReplaceAll(string(got), "\r", "") != want {
		t.Errorf("%s is out of date: run go generate", path)
	}
}
