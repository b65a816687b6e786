package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/interp"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/synthetic"
	"github.com/tandem-mt/tandem/internal/manual"
)

// exampleLines is the size that corpora are cut to.
const exampleLines = 60

// tinyModels are the settings, by engine, that make training take next to no time.
var tinyModels = map[any]string{
	"nmt":     "epochs=1 width=16 feed_forward=16 encoder_layers=1 decoder_layers=1 vocab.size=500 decode.max_length_ratio=1",
	"smt":     "tune.iterations=1 tune.beam=5 tune.epochs=2 decode.beam=5",
	"lattice": "tune.iterations=1 tune.sentences=10 decode.smt.beam=5",
}

// TestManualRuns follows the README and the tutorial as a reader would, with small corpora and tiny models.
func TestManualRuns(t *testing.T) {
	t.Run("readme", func(t *testing.T) {
		dir := t.TempDir()
		for _, set := range []string{"train", "dev", "test"} {
			pairs, err := synthetic.Generate(set)
			if err != nil {
				t.Fatal(err)
			}
			var source, target string
			for _, pair := range pairs[:exampleLines] {
				source, target = source+pair.Source+"\n", target+pair.Target+"\n"
			}
			writeExample(t, filepath.Join(dir, "corpus", set+".de"), source)
			writeExample(t, filepath.Join(dir, "corpus", set+".en"), target)
		}
		followPage(t, manualPage(t, "README.md"), dir)
		wantFiles(t, dir, "runs/study/report.html", "runs/study/systems/smt/test.txt", "runs/study/systems/nmt/test.txt")
	})
	t.Run("tutorial", func(t *testing.T) {
		dir := t.TempDir()
		followPage(t, manualPage(t, "docs/start.md"), dir)
		wantFiles(t, dir, "kept.de", "kept.rejected.jsonl", "hybrid.en", "experiment.toml", "runs/study/report.html",
			"runs/study/report/noise-test-bleu.svg", "runs/study/report/filter-labels.csv", "runs/study/systems/augmented/test.txt")
		checkVersions(t, dir)
	})
}

func followPage(t *testing.T, page *manual.Page, dir string) {
	var output strings.Builder
	shell, err := interp.New(interp.Dir(dir), interp.Params("-e", "-o", "pipefail"), interp.StdIO(nil, &output, &output), interp.ExecHandlers(shrinkModels))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, block := range page.Blocks {
		if block.File != "" {
			files[block.File] += block.Content
			writeExample(t, filepath.Join(dir, block.File), files[block.File])
		} else if block.Run {
			output.Reset()
			if err := shell.Run(t.Context(), parseScript(t, block.Text)); err != nil {
				t.Fatalf("%s: %v\n%s", block.Where, err, &output)
			}
			shrinkExports(t, dir)
		}
	}
}

// shrinkModels adds tinyModels to each "tandem run CONFIG".
func shrinkModels(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		if len(args) > 2 && args[0] == "tandem" && args[1] == "run" {
			cfg, err := config.Load(filepath.Join(interp.HandlerCtx(ctx).Dir, args[2]), nil)
			if err != nil {
				return err
			}
			systems, _ := cfg.Values()["system"].(map[string]any)
			for name, system := range systems {
				for setting := range strings.FieldsSeq(tinyModels[system.(map[string]any)["engine"]]) {
					args = append(args, "--set", "system."+name+"."+setting)
				}
			}
		}
		return next(ctx, args)
	}
}

// shrinkExports cuts the corpora that runs have exported.
func shrinkExports(t *testing.T, dir string) {
	names, _ := fs.Glob(os.DirFS(dir), "*/data/*/corpus.*")
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		lines := slices.Collect(strings.Lines(string(text)))
		writeExample(t, filepath.Join(dir, name), strings.Join(lines[:min(len(lines), exampleLines)], ""))
	}
}

func wantFiles(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty", name)
		}
	}
}

// checkVersions holds the manual's table of formats to what tandem version prints, and to the JSON files that the tutorial left in dir.
func checkVersions(t *testing.T, dir string) {
	listed := map[string]string{} // by a format's name, and by that of its file
	row := regexp.MustCompile("(?m)^\\| \\[(.+?)\\]\\(.+?\\) \\| (?:`(\\S+)`)?.*? \\| (v?\\d+) \\|")
	for _, cells := range row.FindAllStringSubmatch(manualPage(t, "docs/versions.md").Source, -1) {
		listed[cells[1]], listed[cells[2]] = cells[3], cells[3]
	}
	check := func(name, version string) {
		if listed[name] != version {
			t.Errorf("%s has version %s, and docs/versions.md gives %q", name, version, listed[name])
		}
	}
	for _, format := range formatVersions {
		check(strings.TrimSuffix(format.name, " format"), fmt.Sprint(format.version))
	}
	for _, pattern := range []string{"kept.*.json", "runs/study/*.json", "runs/study/systems/*/model/*.json", "runs/study/store/*/experiments/*/*.json"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		if len(names) == 0 {
			t.Error("the tutorial left no", pattern)
		}
		for _, name := range names {
			text, err := os.ReadFile(filepath.Join(dir, name))
			var first struct{ Format, Version int } // the file's object, or the first of its list
			if err := cmp.Or(err, json.NewDecoder(strings.NewReader(strings.TrimPrefix(string(text), "["))).Decode(&first)); err != nil {
				t.Fatal(name, err)
			}
			check(strings.TrimPrefix(filepath.Base(name), "kept."), fmt.Sprint(first.Format+first.Version))
		}
	}
}
