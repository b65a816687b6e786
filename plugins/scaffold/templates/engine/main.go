// Command tandem-plugin-my-component is an engine for Tandem. It must not write to standard output.
package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewEngine("my-component", "looks sentences up in its training corpus", engine{Size: 100_000, Decode: decode{Unknown: "copy"}})
}

// The tagged fields are options, and the value above holds their defaults.
type engine struct {
	Size   int    `toml:"size" min:"1" help:"pairs to remember"`
	Decode decode `toml:"decode"` // changing these retrains nothing
	memory map[string]string
}

type decode struct {
	Unknown string `toml:"unknown" choices:"copy,drop" help:"what to do with a new sentence"`
}

const memoryFile = "memory.json"

// Plan lists the steps of training. Each is rerun only when what it declares has changed.
func (engine) Plan(sdk.Setup) ([]sdk.Step, error) {
	return []sdk.Step{{Name: "remember", Options: []string{"size"}, Inputs: []string{sdk.Train}, Resources: sdk.Resources{Threads: 1}}}, nil
}

// Train carries out a step. The folder of the last one is the model.
func (e engine) Train(_ context.Context, job *sdk.Job) error {
	memory := map[string]string{}
	for pairs, err := range sdk.Pairs(job.Inputs[sdk.Train]) {
		if err != nil {
			return err
		}
		for _, pair := range pairs {
			if len(memory) < e.Size {
				memory[pair.Source] = pair.Target
			}
		}
	}
	data, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	return os.WriteFile(job.Path(memoryFile), data, 0o666)
}

// Open loads a model.
func (e engine) Open(_ context.Context, model sdk.Model) (sdk.Translator, error) {
	data, err := os.ReadFile(filepath.Join(model.Dir, memoryFile))
	if err == nil {
		err = json.Unmarshal(data, &e.memory)
	}
	return e, err
}

// Translate returns the hypotheses of each line, best first.
func (e engine) Translate(_ context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	for _, line := range lines {
		text, known := e.memory[line]
		if !known && e.Decode.Unknown == "copy" {
			text = line
		}
		lists = append(lists, []sdk.Hypothesis{{Text: text}})
	}
	return lists, nil
}
