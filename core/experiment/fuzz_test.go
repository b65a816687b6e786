package experiment

import (
	"strings"
	"testing"
)

// FuzzPlan checks that any config is planned or refused without a panic.
func FuzzPlan(f *testing.F) {
	f.Add(`[data.b]
from = ["train", "test"]
split = { dev = 1 }
export = true
[data.c]
from = "b.rest"
noise = { with = { foreign = "train" } }
sweep.noise.kind = ["copy", "foreign"]
[data.d]
from = "c"
translate = { system = "a" }
[system.a]
engine = "memo"
sweep.train = ["train", "c"]
dev = "b.dev"
select = { over = "train", metric = { kind = "chrf" } }
baseline = "best"
[system.e]
engine = "memo"
parent = "a"
train = "d"
baseline = { system = "a" }
`)
	l := &lab{TB: f, dir: f.TempDir(), plugin: &fake{}}
	l.writeCorpora()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "command") || strings.ContainsAny(text, `/\`) {
			t.Skip("it could start a program, or read outside its folder")
		}
		l.TB = t
		options := l.options(corpora + text)
		options.DryRun = true
		if err := Run(t.Context(), options); err == nil {
			l.contains(l.stdout.String(), "0 done")
		}
	})
}
