package experiment

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const outside = corpora + `
[system.outside]
engine = "files"
outputs = "in/{name}/{test}.txt"
`

func TestEachMatchOfNameIsAVariant(t *testing.T) {
	l := newLab(t)
	l.write("in/good [1]/test.txt", "one\r\ntwo\r\nthree\r\nfour")
	l.write("in/good [1]/bare.txt", "one\ntwo\nthree\nfour\n")
	l.write("in/poor/test.txt", "one\n\nx\nx\n")
	l.write("in/poor/bare.txt", "one\nzwo\nx\nx\n")
	l.write("in/README", "not a system")
	l.write("in/.git/HEAD", "nor this")
	l.write("second.en", "x1\nzwo\nx3\nx4\n")
	config := outside + `test = ["test", "bare"]
baseline = { system = "outside", name = "poor" }
[data.bare]
references = ["test.en", "second.en"]
`
	l.run(config)
	l.equal(l.scores(), `outside [name:good [1]] test=100 against outside [name:poor]
outside [name:poor] test=25
outside [name:good [1]] bare=100 against outside [name:poor]
outside [name:poor] bare=50`)
	l.equal(l.read("out/systems/outside/name=poor/bare.txt"), l.read("in/poor/bare.txt"))
	l.equal(l.exists("out/systems/outside/name=poor/model"), false)
	l.equal(l.rows()[0].Leakage == nil, true)
	l.equal(l.run(config), "")

	l.write("in/poor/test.txt", "one\n")
	l.contains(Run(t.Context(), l.options(config)).Error(), `test.txt has 1 lines but the test set "test" has 4`)
	if err := os.Mkdir(l.path("in/empty"), 0o777); err != nil {
		t.Fatal(err)
	}
	l.refused(config, nil, "system.outside.outputs", "empty", "test.txt")
	l.refused(config, []string{"system.outside.outputs=none/{name}.{test}"}, "nothing matches")
	l.refused(config, []string{"system.outside.outputs=test.en"}, "needs {test}")
	l.refused(oneSystem+"parent = \"f\"\n[system.f]\nengine = \"files\"\noutputs = \"test.en\"", nil, "system.f has no model")
}

func TestOutputsAndTestSetsInXML(t *testing.T) {
	l := newLab(t)
	part := func(tag, attributes, first, second string) string {
		return fmt.Sprintf(`<%s %s><p><seg id="1">%s</seg><seg id="2">%s</seg></p></%[1]s>`, tag, attributes, first, second)
	}
	all := `<dataset><doc id="1">` + part("src", `lang="de"`, "eins", "zwei") + part("ref", `lang="en" translator="A"`, "one", "two") +
		part("ref", `lang="en" translator="B"`, "1", "2") + part("hyp", `system="x"`, "one", "2") + part("hyp", `system="y"`, "one", "?") + "</doc></dataset>"
	l.write("all.xml", all)
	set := []string{`data.test={file="all.xml"}`, "system.outside.outputs=all.xml", "evaluate.baseline=best"}
	config := strings.Replace(outside, "[data.test]\nprefix = \"test\"\n", "", 1)
	l.run(config, set...)
	l.equal(l.scores(), "outside [name:x] test=100\noutside [name:y] test=50 against outside [name:x]")
	l.refused(config, append(set, "target=fr"), "has no complete source or reference in fr")

	l.write("all.xml", strings.Replace(all, `<seg id="2">?</seg>`, "", 1))
	l.contains(Run(t.Context(), l.options(config, set...)).Error(), "the output of y lacks 1 of the 2 segments")

	l.write("t.de.sgm", `<srcset><doc docid="1"><seg id="1">zwei</seg></doc></srcset>`)
	l.write("t.en.sgm", `<refset><doc docid="1"><seg id="1">two</seg></doc></refset>`)
	l.run(oneSystem + "test = \"marked\"\n[data.marked]\nfiles = [\"t.en.sgm\", \"t.de.sgm\"]")
	l.equal(l.scores(), "a [] marked=100")
}

func TestNamedDatasets(t *testing.T) {
	l := newLab(t)
	config := oneSystem + "test = \"news\"\n[data.news]\ndataset = \"wmt17\""
	l.contains(Run(t.Context(), l.options(config)).Error(), "data.news", "to work offline, save that file as", "wmt17.test.tgz")
	l.write("cache/wmt17/raw/test/newstest2017-deen-src.de.sgm", `<srcset><doc docid="1"><seg id="1">zwei</seg></doc></srcset>`)
	l.write("cache/wmt17/raw/test/newstest2017-deen-ref.en.sgm", `<refset><doc docid="1"><seg id="1">two</seg></doc></refset>`)
	l.run(config)
	l.equal(l.scores(), "a [] news=100")
	l.refused(config, []string{`data.news.languages=["de", "fr"]`}, "wmt17 has no de-fr; it has cs-en")
}

func TestLeakageFollowsEveryReference(t *testing.T) {
	l := newLab(t)
	for name, text := range map[string]string{
		"clean.de": "fünf\n...\n", "clean.en": "five\n...\n", "dev.de": "Fünf!\nsechs\n", "dev.en": "5\nsix\n",
		"old.de": "E i n s.\n", "old.en": "un\n", "helper.de": "zwo\n", "helper.en": "TWO\n", "mono.en": "three\n", "words.txt": "vier\n",
		"saved/model.json": `{"format": 1, "engine": "memo", "source": "de", "target": "en"}`, "saved/source": "a\n", "saved/target": "b\n",
	} {
		l.write(name, text)
	}
	config := corpora + `
[data]
clean = { prefix = "clean" }
dev = { prefix = "dev" }
old = { prefix = "old" }
helper = { prefix = "helper" }
mono = { prefix = "mono", languages = ["en"] }
back = { from = "mono", translate = { system = "reverse" } }
both = { from = ["clean", "test"] }
cut = { from = "both", head = 2 }
[system]
plain = { engine = "memo", train = "cut", dev = "dev" }
parent = { engine = "memo", train = "old", test = [] }
reverse = { engine = "memo", source = "en", target = "de", train = "helper", test = [] }
child = { engine = "memo", train = "clean", parent = "parent" }
augmented = { engine = "memo", train = ["clean", "back"], parent = "child", words = "words.txt" }
imported = { engine = "memo", train = "clean", parent = "saved" }
tuned = { engine = "memo", train = "clean", dev = "both" }
`
	l.run(config)
	var got []string
	for _, row := range l.rows() {
		got = append(got, fmt.Sprint(row.System, *row.Leakage, row.DevLeakage, row.TunedOnTest))
	}
	l.equal(strings.Join(got, "\n"), `plain{4 0 0 0 0 false} &{2 1 0 1 0 false} false
child{4 1 0 1 0 false} <nil> false
augmented{4 2 2 4 0 false} <nil> false
imported{4 0 0 0 0 true} <nil> false
tuned{4 0 0 0 4 false} &{6 1 1 1 0 false} true`)
	for _, text := range []string{l.stdout.String(), l.read("out/report.html")} {
		l.contains(text, "Lines also in training text", "The training text of imported is not all known")
	}
	l.equal(l.run(config), "")
	l.contains(l.stderr.String(), "ran 0 and")
}

func TestAMetricGetsEachSystemsOwnTrainingCorpus(t *testing.T) {
	l := newLab(t)
	config := corpora + `
[data.part]
from = "train"
sweep.head = [1, 4, 2]
[system.a]
engine = "memo"
train = "part"
metrics = ["size"]
`
	for baseline, size := range map[string]float64{`"best"`: 4, `{ system = "a", head = 2 }`: 2} {
		l.run(config + "baseline = " + baseline)
		row := l.rows()[0]
		l.equal([3]float64{row.Score, *row.Delta, *row.PValue}, [3]float64{1, 1 - size, 1 / size})
	}
}
