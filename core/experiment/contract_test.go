package experiment

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/config"
)

// scores returns "system params test=score" for each row, with its baseline's params if it has one.
func (l *lab) scores() string {
	var lines []string
	for _, row := range l.rows() {
		line := fmt.Sprintf("%s %v %s=%g", row.System, row.Params, row.Test, row.Score)
		if row.PValue != nil {
			line += fmt.Sprintf(" against %s %v", row.Baseline.System, row.Baseline.Params)
		}
		lines = append(lines, strings.ReplaceAll(line, "map", ""))
	}
	return strings.Join(lines, "\n")
}

func TestNoiseStudy(t *testing.T) {
	l := newLab(t)
	l.run(corpora + `
[data.de-fr]
prefix = "train"
languages = ["fr", "de"]
[data.noisy]
from = "train"
noise.with = { foreign = "de-fr" }
sweep.noise.kind = ["copy", "foreign"]
sweep.noise.amount = [0.25, 1.0]
sweep.exclude = [{ noise.kind = "copy", noise.amount = 1 }]
[system.a]
engine = "memo"
sweep.train = ["train", "noisy"]
baseline = { system = "a", train = "train" }
`)
	l.equal(l.scores(), `a [train:train] test=100
a [noise.amount:0.25 noise.kind:copy train:noisy] test=75 against a [train:train]
a [noise.amount:0.25 noise.kind:foreign train:noisy] test=75 against a [train:train]
a [noise.amount:1 noise.kind:foreign train:noisy] test=0 against a [train:train]`)
	l.equal(l.read("out/systems/a/noise.amount=1.0,noise.kind=foreign,train=noisy/test.txt"), l.read("train.fr"))
	l.contains(l.read("out/results.json"), `"noise.amount": 1.0`)
	l.contains(l.stdout.String(), "-25.00*")
}

func TestSelectPassesOnTheWinner(t *testing.T) {
	l := newLab(t)
	const config = corpora + `
[data.dev]
from = "train"
head = 3
[system.a]
engine = "memo"
train = "train"
dev = "dev"
test = ["dev"]
sweep.keep = [1, 3, 4, 2]
select = { over = "keep", metric = "errors" }
[system.child]
engine = "memo"
parent = "a"
train = "train"
keep = 0
[system.rival]
engine = "memo"
train = "train"
test = ["dev"]
keep = 0
baseline = "a"
`
	l.run(config)
	l.contains(l.scores(), "child [] test=75", "rival [] dev=0 against a [keep:3]")
	for _, row := range l.rows() {
		l.equal(row.Selected, row.Params["keep"] == 3.0) // 4 is as good on dev, and comes later
		l.equal(row.TunedOnTest, row.System != "rival")  // the child through its parent
	}
	l.contains(l.stdout.String(), "selected, tuned on this set")

	l.run(config, "data.dev.head=9")
	l.contains(l.scores(), "child [] test=100")
	l.contains(l.stderr.String(), "dev: head: warning: the corpus is shorter than its head")
}

func TestBestIsTheBaselineOfEachMetric(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem+"sweep.keep = [1, 3, 2]", "evaluate.baseline=best", `evaluate.metrics=["errors", "chrf", {kind="chrf", word_order=2}]`)
	rows := l.rows()
	l.equal(len(rows), 9)
	l.equal(rows[2].Metric, "chrf(word_order=2)")
	for _, row := range rows {
		l.equal(row.Baseline.Params["keep"], 3.0)
		l.equal(row.PValue == nil, row.Params["keep"] == 3.0)
	}
}

func TestBackTranslation(t *testing.T) {
	l := newLab(t)
	l.write("mono.en", "two\nfive\n")
	const config = corpora + `
[data.mono]
prefix = "mono"
languages = ["en"]
[system.reverse]
engine = "memo"
source = "en"
target = "de"
train = "train"
dev = "train"
test = []
[data.back]
from = "mono"
translate = { system = "reverse" }
[system.a]
engine = "memo"
train = ["train", "back"]
`
	l.run(config)
	l.equal(l.read("out/systems/a/model/source"), l.read("train.de")+"zwei\nfive\n")
	l.equal(l.read("out/systems/a/model/target"), l.read("train.en")+"two\nfive\n")
	l.equal(len(l.rows()), 1)

	l.run(config, "data.back.translate.decode.suffix=!")
	l.contains(l.read("out/systems/a/model/source"), "zwei!\n")
	// The winner is passed on with its way of searching.
	l.run(config, `system.reverse.sweep.decode.suffix=["?", ""]`, "system.reverse.select.over=decode.suffix")
	l.contains(l.read("out/systems/a/model/source"), "vier\nzwei\nfive\n")
}

func TestParaphrasesAndReferences(t *testing.T) {
	l := newLab(t)
	l.write("second.en", "1\n2\n3\n4\n")
	l.write("wrong.en", "a\nb\nc\nd\n")
	l.run(`
[data.para]
files = ["train.en", "second.en"]
languages = ["en", "en"]
[data.all]
files = ["train.en"]
references = ["wrong.en", "second.en"]
languages = ["en", "en"]
[data.test]
from = "all"
head = 2
[system.a]
engine = "memo"
source = "en"
target = "en"
train = "para"
test = "test"
`)
	l.equal(l.scores(), "a [] test=100\na [] test=100") // by the second reference, in the two default metrics
}

func TestSamplesNestAndSplitsPartition(t *testing.T) {
	l := newLab(t)
	var numbers strings.Builder
	for i := range 100 {
		fmt.Fprintf(&numbers, "%02d\n", i)
	}
	l.write("train.de", numbers.String())
	l.write("train.en", numbers.String())
	const config = corpora + `
[data.some]
from = "train"
sweep.sample = [1, 0.3, 1.0]
export = true
[data.parts]
from = "train"
split = { dev = 10, test = 0.2 }
export = true
[data.again]
from = ["parts.rest", "parts.dev", "parts.test"]
export = true
`
	l.run(config)
	lines := func(name string) []string {
		l.equal(l.read("out/data/"+name+".de"), l.read("out/data/"+name+".en"))
		return strings.Fields(l.read("out/data/" + name + ".de"))
	}
	one, some := lines("some/sample=1/corpus"), lines("some/sample=0.3/corpus")
	l.equal(fmt.Sprint(len(one), len(some), len(lines("some/sample=1.0/corpus"))), "1 30 100")
	l.equal(slices.Contains(some, one[0]) && slices.IsSorted(some) && some[29] != "29", true)
	l.equal(fmt.Sprint(len(lines("parts/dev")), len(lines("parts/test")), len(lines("parts/rest"))), "10 20 70")
	l.equal(strings.Join(slices.Sorted(slices.Values(lines("again/corpus"))), "\n")+"\n", numbers.String())
	l.run(config, "seed=2")
	l.equal(slices.Equal(lines("some/sample=0.3/corpus"), some), false)
}

func TestNamesStayText(t *testing.T) {
	l := newLab(t)
	l.write("test.de", "<script>\nzwei\ndrei\nvier\n")
	l.run(corpora + `
[system."../.."]
engine = "memo"
train = "train"
sweep.label = ["../x", "a", "A", "a,b=c"]
[system."=cmd|<i>"]
engine = "memo"
train = "train"
`)
	outputs := map[string]bool{}
	for _, row := range l.rows() {
		outputs[strings.ToLower(row.Output)] = l.exists("out/" + row.Output)
	}
	l.equal(len(outputs), 5)
	l.equal(outputs["systems/%2e.%2f.%2e/label=%2e.%2fx/test.txt"], true)
	l.contains(l.read("out/results.tsv"), "\n'=cmd|<i>\t")
	page := l.read("out/report.html")
	l.equal(strings.Contains(page, "<script>") || strings.Contains(page, "<i>"), false)
	entries, _ := os.ReadDir(l.dir)
	l.equal(len(entries), 7) // five corpus files, the config and out
}

func TestRefusals(t *testing.T) {
	const system = "[system.a]\nengine = \"memo\"\ntrain = \"train\"\n" // lines 11 to 13
	for _, c := range []struct {
		config, file, text, want string
		badData                  bool
	}{
		{config: system + "kep = 1", want: `x.toml:14: system.a.kep: unknown key of engine memo; the nearest is "keep"`},
		{config: system + "dve = \"test\"", want: `x.toml:14: system.a.dve: unknown key of engine memo; the nearest is "dev"`},
		{config: system + "[system.a.decode]\n\nsufix = \"\"", want: `x.toml:16: system.a.decode.sufix: unknown key of engine memo; the nearest is "decode.suffix"`},
		{config: system + "[system.a.foo]", want: `x.toml:14: system.a.foo: unknown key`},
		{config: system + "sweep.kep = [1]", want: `x.toml:14: system.a.sweep.kep: unknown key`},
		{config: system + "sweep.keep = [1, \"x\"]", want: `x.toml:14: system.a.sweep.keep: want a whole number, got "x"`},
		{config: system + "init = \"b\"", want: `system.a.init: unknown key of engine memo`},
		{config: system + "metrics = [\"blue\"]", want: `x.toml:14: system.a.metrics: unknown metric "blue"; there are bleu, chrf, errors`},
		{config: system + "metrics = [{ kind = \"chrf\", wordorder = 2 }]", want: `x.toml:14: system.a.metrics.wordorder: unknown key of metric chrf; the nearest is "word_order"`},
		{config: system + "target = \"fr\"", want: `x.toml:13: system.a.train: "train" has de and en but no fr side`},
		{config: system + "parent = \"a\"", want: `x.toml:14: system.a.parent: items depend on each other in a cycle: system.a -> system.a`},
		{config: system + "sweep.keep = [1, 2]\nselect.over = \"keep\"", want: `x.toml:15: system.a.select: needs dev`},
		{config: system + "dev = \"test\"\nsweep.keep = [1, 2]\nselect = { over = \"keep\", metric = \"x\" }", want: `x.toml:16: system.a.select.metric: unknown metric "x"`},
		{config: system + "dev = \"train.dev\"", want: `there is no [data.train.dev], and data.train is not split`},
		{config: system + "baseline = \"b\"\n[system.b]\nengine = \"memo\"\ntrain = \"train\"\ntest = []", want: `b is not scored on any test set of a`},
		{config: "[system.a]\nengin = \"memo\"", want: `x.toml:12: system.a.engin: unknown key; the nearest is "engine"`},
		{config: "[system.a]\nengine = \"memo\"", want: `x.toml:11: system.a: needs train`},
		{config: "[system.a]\nengine = \"file\"\noutputs = \"{name}/{test}.txt\"", want: `x.toml:12: system.a.engine: unknown engine "file"; there are files, memo`},
		{config: "", want: `nothing to do`},
		{config: "[data.b]\nfrom = \"train\"\nfilter = { kind = \"default\" }", want: `x.toml:13: data.b.filter.kind: unknown filter "default"; no plugin provides any filter`},
		{config: "[data.b]\nfrom = \"train\"\nnoise = { kind = \"foreign\" }", want: `x.toml:13: data.b.noise.with: is required`},
		{config: "[data.b]\nfrom = \"train\"\nnoise = { kind = \"copy\", with = { foriegn = \"test\" } }", want: `the nearest is "foreign"`},
		{config: "[data.b]\nfrom = \"train\"\nnoise = { kind = \"copy\", amount = 2 }", want: `x.toml:13: data.b.noise.amount: want at most 1`},
		{config: "[data.b]\nfrom = \"train\"\nhead = 1\nsample = 1", want: `x.toml:14: data.b.sample: a corpus takes one operation`},
		{config: system + "[data.b]\nfrom = [\"train\", \"test\"]\nsample = 9", want: `x.toml:16: data.b.sample: asks for too much: the corpus has only 8 lines`},
		{config: system + "[data.b]\nfrom = \"train\"\nsplit = { dev = 4 }", want: `data.b.split: asks for too much`},
		{config: "[data.b]\nfile = \"x.txt\"", want: `x.toml:12: data.b.file: the extension of x.txt names no format`},
		{config: "[data.b]\ndataset = \"multi30k/trian\"", want: `names them all); the nearest is "multi30k/train"`},
		{config: "[data.b]\nprefix = \"nowhere\"", want: `x.toml:12: data.b.prefix: nowhere.de: file does not exist`},
		{config: "[data.b]\nfiles = [\"train.de\"]", want: `x.toml:12: data.b.files: want one file for each language`},
		{config: system + "dev = \"b\"\n[data.b]\nreferences = [\"test.en\"]", want: `"b" has en but no de side`},
		{config: system + "[plugin.p]\ncommand = [\"./absent\"]", want: `x.toml:14: plugin.p:`},
		{config: system, file: "train.en", text: "one\ntwo\n", badData: true, want: `x.toml:4: data.train: train.de has 4 lines but train.en has 2`},
		{config: system, file: "test.en", text: "a\nb\n\xff\nd\n", badData: true, want: `x.toml:6: data.test: test.en:3: invalid UTF-8`},
		{config: system, file: "train.de", text: "\n\n \n\n", badData: true, want: `train.de holds no text`},
		{config: system + "[data.b]\nfile = \"b.tsv\"", file: "b.tsv", text: "a\tb\nc\n", badData: true, want: `b.tsv:2: the row has 1 columns and the first has 2`},
		{config: system + "[data.b]\nfile = \"b.tsv\"", file: "b.tsv", text: "Title\t\nen\tde\na\tb\n", badData: true, want: `b.tsv:2: the row looks like a header`},
		{config: system + "[data.b]\nfile = \"b.tsv\"", file: "b.tsv", text: "\"de\"\t\"en\"\n", badData: true, want: `b.tsv:1: the cells are in quotes`},
		{config: system + "[data.b]\nfile = \"b.tsv\"", file: "b.tsv", text: "de\ttext\na\tb\n", badData: true, want: `b.tsv:1: the first row, ["de" "text"], may be a header`},
	} {
		t.Run(c.want, func(t *testing.T) {
			l := newLab(t)
			if c.file != "" {
				l.write(c.file, c.text)
			}
			err := Run(t.Context(), l.options(corpora+c.config))
			l.contains(strings.ReplaceAll(fmt.Sprint(err), l.dir+string(os.PathSeparator), ""), c.want)
			_, mistake := errors.AsType[*config.Error](err)
			l.equal(mistake, !c.badData)
			l.equal(l.exists("out"), false)
		})
	}
}

// BenchmarkPlan plans 1,000 variants of a system, each with a baseline.
func BenchmarkPlan(b *testing.B) {
	l := &lab{TB: b, dir: b.TempDir(), plugin: &fake{}}
	l.writeCorpora()
	options := l.options(oneSystem + `sweep.keep = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
sweep.seed = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
sweep.label = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]
baseline = { system = "a", keep = 0 }`)
	options.DryRun = true
	for b.Loop() {
		l.equal(Run(b.Context(), options), nil)
	}
}
