package process

import (
	"context"
	"fmt"
	"math"
	"unsafe"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc"
)

// LossSession is an engine's end of a running loss. It is not safe for concurrent use.
// Its errors name the loss and its plugin.
type LossSession struct {
	kind, culprit string
	needs         protocol.Needs
	vocabulary    int
	computer      protocol.Computer
	memory        rpc.Memory
	process       *Process // nil for a loss in this process
	open          func(state []byte) error
	cancel        context.CancelFunc
	chunk         *protocol.Chunk
}

// StartLoss starts a loss in a new process of program or, if that is zero, in the service local.
// The session lasts until it is closed or ctx ends.
func StartLoss(ctx context.Context, program protocol.Program, local protocol.LossService, request protocol.LossRequest) (*LossSession, error) {
	file, err := newMemoryFile()
	if err != nil {
		return nil, err
	}
	s := &LossSession{kind: request.Component, culprit: "it", needs: request.Needs, vocabulary: len(request.Vocabulary), memory: rpc.Memory{File: file}, cancel: func() {}}
	service := local
	if len(program.Command) > 0 {
		s.culprit = "plugin " + program.Name
		// The record tells the engine's own parent that the engine is not the one that stalls.
		s.process, err = start(ctx, program, nil, file, func() {
			if request.Log != nil {
				request.Log.Debug("waiting for a loss", "kind", s.kind)
			}
		})
		service = s.process
	}
	if err == nil {
		s.open = func(state []byte) (err error) {
			var call context.Context
			call, s.cancel = context.WithCancel(ctx)
			request.State = state
			s.computer, err = service.OpenLoss(call, request)
			return err
		}
		err = s.open(request.State)
	}
	if err != nil {
		s.Close()
		return nil, s.blame(err)
	}
	return s, nil
}

func (s *LossSession) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("loss %s: %w", s.kind, err)
}

// Chunk returns the buffers for a number of rows, which must be whole sentences. The engine fills in
// Update and all that the loss reads. The previous chunk must no longer be touched: its memory may be gone.
func (s *LossSession) Chunk(rows int) (*protocol.Chunk, error) {
	size := s.needs.ChunkBytes(rows, s.vocabulary)
	if rows < 1 || size > protocol.MaxChunkBytes {
		return nil, fmt.Errorf("loss %s: a chunk must have a row and take less than 2 GiB, and this one has %d rows", s.kind, rows)
	}
	memory, err := s.memory.Bytes(size)
	if err != nil {
		return nil, s.blame(err)
	}
	s.chunk = s.needs.Chunk(memory, rows, s.vocabulary)
	return s.chunk, nil
}

// unset is the NaN that marks a row whose loss has yet to be given.
const unset = 0x7fc0_7a7a

// Compute has the loss fill in the results of the latest chunk, and checks that all are finite.
func (s *LossSession) Compute(ctx context.Context) error {
	c := s.chunk
	for i := range c.Loss {
		c.Loss[i] = math.Float32frombits(unset)
	}
	clear(c.DLogProb)
	clear(c.DEntropy)
	if s.process != nil {
		s.process.watchdog.batches.begin()
		defer s.process.watchdog.batches.end()
	}
	if err := s.computer.Compute(ctx, c); err != nil {
		return s.blame(err)
	}
	for i, values := range [][]float32{c.Loss, c.DLogProb, c.DEntropy, c.Logits} {
		at := firstNotFinite(values)
		if at < 0 {
			continue
		}
		row := at / (len(values) / c.Rows)
		if math.Float32bits(values[at]) == unset {
			return fmt.Errorf("loss %s: %s returned too few rows: row %d of %d has no loss", s.kind, s.culprit, row+1, c.Rows)
		}
		what := [...]string{"loss", "derivative by the log-probability", "derivative by the entropy", "derivative by a logit"}[i]
		return fmt.Errorf("loss %s: %s returned %v as the %s of target token %d of training pair %d, whose log-probability is %v",
			s.kind, s.culprit, values[at], what, c.Position[row]+1, c.Sentence[row]+1, c.LogProb[row])
	}
	return nil
}

// firstNotFinite returns the index of the first NaN or infinity, or -1. Such a number has an exponent of all
// ones, which carries into the sign when 1 is added; that is tested for eight numbers at a time.
func firstNotFinite(values []float32) int {
	const exponents, ones, signs = 0x7f80_0000_7f80_0000, 0x0080_0000_0080_0000, 0x8000_0000_8000_0000
	start := 0
	for _, g := range unsafe.Slice((*[4]uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values)/8) {
		if ((g[0]&exponents+ones)|(g[1]&exponents+ones)|(g[2]&exponents+ones)|(g[3]&exponents+ones))&signs != 0 {
			break
		}
		start += 8
	}
	for i, x := range values[start:] {
		if x-x != 0 {
			return start + i
		}
	}
	return -1
}

// State returns what the loss has gathered so far, for a checkpoint. It is empty if the loss keeps nothing.
func (s *LossSession) State(ctx context.Context) ([]byte, error) {
	state, err := s.computer.State(ctx)
	return state, s.blame(err)
}

// Restart begins anew from a state, in the same process.
func (s *LossSession) Restart(state []byte) error {
	s.cancel()
	return s.blame(s.open(state))
}

// Close ends the loss's process, and frees the memory of the chunks.
func (s *LossSession) Close() {
	s.cancel()
	if s.process != nil {
		s.process.Close()
	}
	_ = s.memory.Close()
}
