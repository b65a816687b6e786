package nmt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
)

const (
	checkpointFile     = "checkpoint.safetensors"
	checkpointFormat   = "1"
	checkpointInterval = time.Minute
	bestTensor         = "best"
)

// identity tells this training from others that might have left a checkpoint.
func (t *trainer) identity() string {
	return fmt.Sprintf("format %s, %+v, %d pieces, corpus %08x", checkpointFormat, t.Options, t.Vocabulary.Size(), t.data.checksum)
}

// save writes all that the rest of training depends on. Random numbers need no state: they follow
// from the seed, the epoch and the update.
func (t *trainer) save() error {
	state, err := json.Marshal(t.state)
	if err != nil {
		return err
	}
	vector := func(values []float32) safetensors.Tensor {
		return safetensors.Tensor{Shape: []int{len(values)}, Data: values}
	}
	file := safetensors.File{
		Tensors:  map[string]safetensors.Tensor{bestTensor: vector(t.best)},
		Metadata: map[string]string{"training": t.identity(), "state": string(state)},
	}
	for name, m := range t.optimiser.state() {
		file.Tensors[name] = vector(download(t.backend, m))
	}
	err = safetensors.Write(filepath.Join(t.Scratch, checkpointFile), file)
	t.checkpoint = time.Now()
	return err
}

func (t *trainer) resume() error {
	path := filepath.Join(t.Scratch, checkpointFile)
	file, err := safetensors.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if was := file.Metadata["training"]; was != t.identity() {
		return fmt.Errorf("%s belongs to another training:\n  it has %s\n  this is %s", path, was, t.identity())
	}
	if err := json.Unmarshal([]byte(file.Metadata["state"]), &t.state); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for name, m := range t.optimiser.state() {
		if len(file.Tensors[name].Data) != m.Cols {
			return fmt.Errorf("%s: the tensor %s has the wrong size", path, name)
		}
		t.backend.WriteFloats(m, file.Tensors[name].Data)
	}
	t.best = file.Tensors[bestTensor].Data
	t.Log.Info("resuming", "epoch", t.state.Epoch+1, "update", t.state.Updates)
	return nil
}
