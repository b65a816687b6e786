// Command command offers an engine that lets any command-line translator join a comparison:
//
//	[system.outside]
//	engine = "command"
//	translate = ["./translate.sh", "$MODEL"]                     # reads lines, and writes as many
//	training = ["./train.sh", "$SOURCE", "$TARGET", "$MODEL"]    # optional; needs train
//
// The commands run in the plugin's folder. They get the variables below in their environment, and an
// argument that is just "$NAME" is replaced. List scripts under files in the [plugin.NAME] table, so that
// editing them reruns the system. The model holds the command to translate with, and runs it when it is used.
//
//	both:      MODEL (a folder), SOURCE_LANG, TARGET_LANG, THREADS
//	training:  SOURCE, TARGET, SEED, and with a dev set DEV_SOURCE, DEV_TARGET
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tandem-mt/tandem/plugins/sdk"
)

func main() { sdk.Serve(component()) }

func component() sdk.Component {
	return sdk.NewEngine("command", "runs any command-line translator", engine{Seed: 1})
}

const commandFile = "command.json"

type engine struct {
	Translate []string `toml:"translate" required:"true" help:"a program and its arguments; it reads lines, and writes a translation of each"`
	Training  []string `toml:"training" help:"a program and its arguments; it reads $SOURCE and $TARGET, and fills the folder $MODEL"`
	Seed      int64    `toml:"seed" help:"given to training as $SEED"`
}

func (e engine) Check() error {
	if len(e.Translate) == 0 {
		return &sdk.OptionError{Key: "translate", Reason: "names no program"}
	}
	return nil
}

func (e engine) Plan(setup sdk.Setup) ([]sdk.Step, error) {
	if len(e.Training) == 0 {
		return []sdk.Step{{Name: "model", Options: []string{"translate"}, Resources: sdk.Resources{Threads: 1}}}, nil
	}
	step := sdk.Step{Name: "training", Options: []string{sdk.AllOptions}, Inputs: []string{sdk.Train}}
	if setup.Has(sdk.Dev) {
		step.Inputs = append(step.Inputs, sdk.Dev)
	}
	return []sdk.Step{step}, nil
}

func (e engine) Train(ctx context.Context, job *sdk.Job) error {
	if len(e.Training) > 0 {
		train, dev := job.Inputs[sdk.Train], job.Inputs[sdk.Dev]
		values := variables(job.Dir, job.Languages, job.Threads())
		values["SOURCE"], values["TARGET"], values["SEED"] = train.Source, train.Target, fmt.Sprint(e.Seed)
		values["DEV_SOURCE"], values["DEV_TARGET"] = dev.Source, dev.Target
		if err := run(ctx, e.Training, values, nil, os.Stderr); err != nil {
			return err
		}
	}
	data, err := json.Marshal(e.Translate)
	if err != nil {
		return err
	}
	return os.WriteFile(job.Path(commandFile), data, 0o666)
}

func (engine) Open(_ context.Context, model sdk.Model) (sdk.Translator, error) {
	t := translator{values: variables(model.Dir, model.Languages, model.Threads)}
	data, err := os.ReadFile(filepath.Join(model.Dir, commandFile))
	if err == nil && (json.Unmarshal(data, &t.command) != nil || len(t.command) == 0) {
		err = fmt.Errorf("%s in %s is not a list of a program and its arguments", commandFile, model.Dir)
	}
	return t, err
}

type translator struct {
	command []string
	values  map[string]string
}

// Translate starts the command for each batch, since many translators write nothing until their input ends.
func (t translator) Translate(ctx context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	var output strings.Builder
	if err := run(ctx, t.command, t.values, strings.NewReader(strings.Join(lines, "\n")+"\n"), &output); err != nil {
		return nil, err
	}
	for line := range strings.Lines(output.String()) {
		lists = append(lists, []sdk.Hypothesis{{Text: strings.TrimRight(line, "\r\n")}})
	}
	return lists, nil
}

func variables(model string, languages sdk.Languages, threads int) map[string]string {
	return map[string]string{"MODEL": model, "SOURCE_LANG": languages.Source, "TARGET_LANG": languages.Target, "THREADS": fmt.Sprint(threads)}
}

func run(ctx context.Context, command []string, values map[string]string, stdin io.Reader, stdout io.Writer) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = os.Environ()
	for name, value := range values {
		cmd.Env = append(cmd.Env, name+"="+value)
		for i, arg := range command {
			if arg == "$"+name {
				cmd.Args[i] = value
			}
		}
	}
	var complaints lastWords
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, io.MultiWriter(os.Stderr, &complaints)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command[0], err, bytes.TrimSpace(complaints))
	}
	return nil
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 2000
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-kept):]
	return len(p), nil
}
