package faults

import (
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/process"
)

// BenchmarkChunk times the transport and the checks of a chunk whose loss does no arithmetic.
func BenchmarkChunk(b *testing.B) {
	for name, needs := range map[string]protocol.Needs{"tokens": {Entropy: true}, "logits": {Logits: true}} {
		b.Run(name, func(b *testing.B) {
			session, err := process.StartLoss(b.Context(), protocol.Program{Command: actor("good")}, nil,
				protocol.LossRequest{Component: "good", Needs: needs, Vocabulary: make([]string, 8000)})
			if err != nil {
				b.Fatal(err)
			}
			defer session.Close()
			for b.Loop() {
				if _, err := session.Chunk(1000); err != nil {
					b.Fatal(err)
				} else if err := session.Compute(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
