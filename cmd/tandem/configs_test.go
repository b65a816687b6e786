package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/configs"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// plannedLoss stands in for a loss plugin in dry runs.
type plannedLoss struct{}

func (plannedLoss) Needs() sdk.Needs                          { return sdk.Needs{} }
func (plannedLoss) Compute(context.Context, *sdk.Chunk) error { return nil }

func serveFocal() { sdk.Serve(sdk.NewLoss("focal", "is planned and never run", plannedLoss{})) }

// TestShippedConfigsPlan dry-runs each config on made-up files that are laid out as the studies expect.
func TestShippedConfigsPlan(t *testing.T) {
	data := t.TempDir()
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i)
	}
	files := strings.Fields("multi30k/train.fr multi30k/captions/train.1.en.gz multi30k/captions/train.2.en.gz multi30k/captions/train.3.en.gz multi30k/captions/train.4.en.gz multi30k/captions/train.5.en.gz")
	for prefix := range strings.FieldsSeq(`multi30k/train multi30k/val multi30k/test general/train general/dev general/test medical/train medical/dev medical/test
		koran/train koran/dev koran/test noisy/opus100 noisy/paracrawl3 noisy/paracrawl6 noisy/paracrawl7`) {
		files = append(files, prefix+".de", prefix+".en")
	}
	for prefix := range strings.FieldsSeq("swahili/train swahili/dev swahili/test") {
		files = append(files, prefix+".sw", prefix+".en")
	}
	for _, name := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(data, name)), 0o777); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(filepath.Join(data, name), []byte(text.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	// The neural trainings of each, once the steps that are alike have been merged.
	trainings := map[string]int{"demo": 2, "multi30k": 1, "copying": 3, "noise": 95, "adaptation": 31, "low-resource": 19, "hybrid": 3, "swahili": 4}
	names, _ := fs.Glob(configs.Files, "*.toml")
	for _, name := range names {
		study := strings.TrimSuffix(name, ".toml")
		cmd := exec.Command("tandem", "run", "-", "--dry-run", "--out", filepath.Join(data, "out"))
		switch study {
		case "demo":
		case "multi30k":
			cmd.Args = append(cmd.Args, "--set", "vars.data="+filepath.Join(data, "multi30k"))
		case "swahili":
			cmd.Args = append(cmd.Args, "--set", "vars.data="+data, "--set", "data.mono.sample=1000")
		default:
			cmd.Args = append(cmd.Args, "--set", "vars.data="+data)
		}
		cmd.Stdin, _ = configs.Files.Open(name)
		out, err := cmd.CombinedOutput()
		got := 0
		for line := range strings.Lines(string(out)) {
			if step, _, _ := strings.Cut(line, " (after "); strings.Contains(step+" ", ": training ") || strings.HasSuffix(step, ": training\n") {
				got++
			}
		}
		if err != nil || got != trainings[study] {
			t.Errorf("%s: %d trainings, want %d: %v\n%.500s", name, got, trainings[study], err, out)
		}
	}
}
