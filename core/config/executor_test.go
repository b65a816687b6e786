package config

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestExecutorRequestsGoFromGeneralToSpecific(t *testing.T) {
	c, err := Parse(filepath.Join("study", "x.toml"), `
store = "{disk}/store"
vars.disk = "big"
data.a.prefix = "a"
[executor]
kind = "slurm"
partition = "cpu"
time = 30
options = ["--qos=low"]
steps.train = { cores = 8, memory = "1.5G", time = "1-00:00:00" }
steps."nmt/training" = { partition = "gpu", gpus = "a100:2", options = ["--constraint=big"] }
`, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := Request{Cores: 8, Memory: 3 << 29, GPUs: "a100:2", Time: "1-00:00:00", Partition: "gpu", Options: []string{"--qos=low", "--constraint=big"}}
	if got := c.Executor.Request([]string{"train", "nmt", "nmt/training"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := c.Executor.Request([]string{"score"}); got.Time != "30" || got.Partition != "cpu" || got.Memory != 0 {
		t.Errorf("a score asks for %+v", got)
	}
	if c.Store != filepath.Join("study", "big", "store") {
		t.Errorf("the store is %s", c.Store)
	}
	if err := c.Executor.CheckKinds([]string{"train"}); !strings.Contains(fmt.Sprint(err), "no step is of this kind") {
		t.Errorf("got %v", err)
	}
}

func TestExecutorMistakes(t *testing.T) {
	for line, want := range map[string]string{
		`kind = "pbs"`:                 `x.toml:3: executor.kind: want "local" or "slurm"`,
		`memory = 16`:                  "with its unit",
		`time = "2h"`:                  "want minutes",
		`partiton = "a"`:               `"partition"`,
		`steps.train.core = 1`:         `"cores"`,
		`steps.train = 1`:              "want a table",
		`options = ["; reboot"]`:       "long options",
		`options = ["--job-name=own"]`: "Tandem's to set",
	} {
		if _, err := Parse("x.toml", "data.a.prefix = 'a'\n[executor]\n"+line, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
