package nmt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/nmt/internal/safetensors"
	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

const (
	checkpointFile   = "checkpoint.safetensors"
	checkpointFormat = "1"
	stateKey         = "state" // in the metadata, beside the settings
)

func (t *trainer) checkpointPath() string { return filepath.Join(t.Scratch, checkpointFile) }

// settings lists, by key, all that the updates so far depend on.
func (t *trainer) settings() (map[string]string, error) {
	text, err := toml.Marshal(t.Options)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return nil, err
	}
	values["format"], values["train"], values["dev"] = checkpointFormat, fmt.Sprintf("%08x", t.data.checksum), "none"
	if t.dev != nil {
		values["dev"] = fmt.Sprintf("%08x", t.dev.checksum)
	}
	if t.objective.settings != nil {
		values["loss"] = t.objective.settings
	}
	settings := map[string]string{}
	for key, value := range values {
		// These decide only when training ends, and what is made of it then.
		if !slices.Contains([]string{"epochs", "patience", "patience_updates", "combine", "shortlist", "checkpoint_seconds"}, key) {
			settings[key] = fmt.Sprint(value)
		}
	}
	return settings, nil
}

func bestTensor(point int) string { return fmt.Sprint("best.", point) }

// save writes all that the rest of training depends on. Random numbers need no state: they follow
// from the seed, the epoch and the update.
func (t *trainer) save() (err error) {
	if err := t.settle(); err != nil {
		return err
	}
	if t.state.Plugins, err = t.objective.states(); err != nil {
		return err
	}
	metadata, err := t.settings()
	state, stateErr := json.Marshal(t.state)
	if err := errors.Join(err, stateErr); err != nil {
		return err
	}
	metadata[stateKey] = string(state)
	file := safetensors.File{Tensors: map[string]safetensors.Tensor{}, Metadata: metadata}
	add := func(name string, values []float32) {
		file.Tensors[name] = safetensors.Tensor{Shape: []int{len(values)}, Data: values}
	}
	for point, weights := range t.best {
		add(bestTensor(point), weights)
	}
	for name, m := range t.optimiser.state() {
		if add(name, kernel.Download(t.backend, m)); !network.Finite(file.Tensors[name].Data) {
			return t.diverged()
		}
	}
	err = safetensors.Write(t.checkpointPath(), file)
	t.checkpoint.time, t.checkpoint.updates = time.Now(), t.state.Updates
	return err
}

// resume takes up a checkpoint, if there is one.
func (t *trainer) resume() error {
	t.checkpoint.time = time.Now()
	path := t.checkpointPath()
	file, err := safetensors.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := t.checkSettings(file.Metadata); err != nil {
		return fmt.Errorf("%s belongs to another training: %w", path, err)
	}
	if err := json.Unmarshal([]byte(file.Metadata[stateKey]), &t.state); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if t.state.Epoch >= t.Options.Epochs {
		return fmt.Errorf("%s is in epoch %d already, and epochs is %d", path, t.state.Epoch+1, t.Options.Epochs)
	}
	vector := func(name string) []float32 {
		if len(file.Tensors[name].Data) != t.network.Size() {
			err = fmt.Errorf("%s: the tensor %s is missing or has the wrong size", path, name)
			return make([]float32, t.network.Size())
		}
		return file.Tensors[name].Data
	}
	for name, m := range t.optimiser.state() {
		t.backend.WriteFloats(m, vector(name))
	}
	for _, point := range t.keepers() {
		t.best[point] = vector(bestTensor(point))
	}
	t.checkpoint.updates = t.state.Updates
	t.Log.Info("resuming", "epoch", t.state.Epoch+1, "update", t.state.Updates)
	return err
}

// checkSettings names each setting that differs from a checkpoint's.
func (t *trainer) checkSettings(saved map[string]string) error {
	now, err := t.settings()
	if err != nil {
		return err
	}
	keys := maps.Clone(now)
	maps.Copy(keys, saved)
	var changes []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if key != stateKey && saved[key] != now[key] {
			changes = append(changes, fmt.Sprintf("%s was %q and is %q", key, saved[key], now[key]))
		}
	}
	if changes != nil {
		return errors.New(strings.Join(changes, "; "))
	}
	return nil
}

func (t *trainer) diverged() error {
	good := "there is no checkpoint yet"
	if t.checkpoint.updates > 0 {
		good = fmt.Sprintf("the last good checkpoint, of update %d, is %s", t.checkpoint.updates, t.checkpointPath())
	}
	return fmt.Errorf("the loss or the weights are not finite at update %d: lower learning_rate, raise warmup or set clip; %s", t.state.Updates, good)
}
