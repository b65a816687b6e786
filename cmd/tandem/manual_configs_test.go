package main

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/datasets"
	"github.com/tandem-mt/tandem/core/experiment"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/plugins/builtin"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

// configFrame has what the manual's fragments take for granted.
const configFrame = "testdata/manual/frame.toml"

// exampleFiles are the files that the manual's configs name.
const exampleFiles = `corpus/train.de corpus/train.en corpus/dev.de corpus/dev.en corpus/val.de corpus/val.en corpus/test.de corpus/test.en
	corpus/news.en medical/dev.de medical/dev.en medical/test.de medical/test.en news.A.en news.B.en en-de.txt.gz
	submissions/online-a/news.txt submissions/online-a/medical.txt
	../corpora/medical/train.de ../corpora/medical/train.en ../corpora/koran/train.de ../corpora/koran/train.en`

// These stand in for the plugins that the manual's configs name.
type (
	polyLoss struct {
		plannedLoss
		Epsilon float64 `toml:"epsilon"`
	}
	tidyFilter struct {
		MaxRatio float64 `toml:"max_ratio"`
	}
)

func (tidyFilter) Judge(context.Context, []sdk.Pair) ([]sdk.Verdict, error) { return nil, nil }

// TestManualConfigs dry-runs each TOML block, other than those that TestManualRuns runs.
func TestManualConfigs(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "study")
	for name := range strings.FieldsSeq(exampleFiles) {
		writeExample(t, filepath.Join(dir, name), strings.Repeat("1\t2\t3\t4\n", 20))
	}
	planner := sdk.NewService(append(builtin.Components(),
		sdk.NewLoss("focal", "", plannedLoss{}), sdk.NewLoss("poly", "", polyLoss{}), sdk.NewFilter("tidy", "", tidyFilter{}))...)
	options := experiment.Options{Config: filepath.Join(dir, "example.toml"), Out: filepath.Join(dir, "out"), Store: filepath.Join(dir, "store"),
		DryRun: true, Threads: 1, Builtin: plan.Plugin{Name: "tandem", Planner: planner}, Datasets: datasets.Cache{Dir: t.TempDir()},
		Stdout: io.Discard, Stderr: io.Discard}
	dryRun := func(example string) error {
		text, err := framed(example)
		if err != nil {
			return err
		}
		writeExample(t, options.Config, text)
		return experiment.Run(t.Context(), options)
	}
	checked := 0
	for _, page := range manualPages(t) {
		for _, block := range page.Blocks {
			if block.Language == "toml" && block.File == "" {
				checked++
				if err := dryRun(block.Content); err != nil {
					t.Errorf("%s: %v\n(%s and exampleFiles supply what an example may leave out)", block.Where, err, configFrame)
				}
			}
		}
	}
	if checked < 20 {
		t.Errorf("found only %d configs", checked)
	}
	for _, wrong := range []string{"epochs = 1", "[system.nmt]\nepoch = 1", "[system.smt]\ntrain = 'none'", "[plugin.p]\ncomand = 'p'",
		"[data.unused]\nfrom = 'train'\nfilter = { kind = 'length', most = 1 }", "source = 'de'\ntarget = 'en'\n[system.smt]\ntrain = 'train'"} {
		if dryRun(wrong) == nil {
			t.Errorf("this is accepted:\n%s", wrong)
		}
	}
}

func writeExample(t *testing.T, path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

// framed makes an example into a config. One with a top-level source is whole. Any other is laid over the frame:
// its items replace those of the same name, but a system without an engine only adds keys.
func framed(example string) (string, error) {
	var whole, given map[string]any
	if _, err := toml.Decode(example, &given); err != nil {
		return "", err
	} else if given["source"] != nil {
		whole = given
	} else if _, err := toml.DecodeFile(configFrame, &whole); err != nil {
		return "", err
	}
	for _, section := range slices.Collect(maps.Keys(given)) {
		items, _ := whole[section].(map[string]any)
		added, isTable := given[section].(map[string]any)
		if items == nil || !isTable {
			whole[section] = given[section]
			continue
		}
		for name, value := range added {
			item, _ := value.(map[string]any)
			if known, _ := items[name].(map[string]any); section == "system" && known != nil && item["engine"] == nil {
				maps.Copy(known, item)
				continue
			} else if section == "data" && item != nil {
				item["export"] = true // so that it is planned, used or not
			}
			items[name] = value
		}
	}
	text, err := toml.Marshal(whole)
	if err == nil && whole["plugin"] != nil { // its tables are checked, but their programs do not exist
		if _, err = config.Parse("example.toml", string(text), nil); err == nil {
			delete(whole, "plugin")
			text, err = toml.Marshal(whole)
		}
	}
	return string(text), err
}
