package experiment

import (
	"strings"
	"testing"
)

const exported = `
source = "de"
target = "en"
[data.c]
export = true
`

func TestADryRunFetchesNoDataset(t *testing.T) {
	l := newLab(t)
	config := oneSystem + `test = ["test", "few"]
[data.news]
dataset = "wmt17"
[data.few]
from = "news"
sample = 1
`
	dry := func() string {
		options := l.options(config)
		options.DryRun = true
		if err := Run(t.Context(), options); err != nil {
			t.Fatal(err)
		}
		return l.stdout.String()
	}
	l.run(oneSystem)
	l.contains(dry(), "fetch wmt17 (de-en)\n", "done  a: train\n", "run   few: sample (new)\n")
	l.equal(l.exists("cache"), false)

	l.write("cache/wmt17/raw/test/newstest2017-deen-src.de.sgm", `<srcset><doc docid="1"><seg id="1">zwei</seg></doc></srcset>`)
	l.write("cache/wmt17/raw/test/newstest2017-deen-ref.en.sgm", `<refset><doc docid="1"><seg id="1">two</seg></doc></refset>`)
	l.run(config)
	l.contains(dry(), "\n0 to run")
	l.equal(strings.Contains(dry(), "fetch"), false)
}

func TestAHeaderMayNameTheLanguagesInWords(t *testing.T) {
	l := newLab(t)
	for _, header := range []string{"English\tGerman", "English\tDeutsch", "en-US\tde_DE"} {
		l.write("c.tsv", header+"\none\teins\n")
		l.run(exported + `file = "c.tsv"`)
		l.equal(l.read("out/data/c/corpus.de"), "eins\n")
	}
	l.write("c.tsv", "ja\tyes\n")
	l.run(exported + `file = "c.tsv"`)
	l.equal(l.read("out/data/c/corpus.de"), "ja\n")
}

func TestAFileNamedForAnotherLanguageIsRefused(t *testing.T) {
	l := newLab(t)
	l.write("train.tok", l.read("train.en"))
	l.refused(exported+`files = ["train.de", "train.fr"]`, nil, "train.fr would be read as en")
	l.refused(exported+`files = ["train.en", "train.tok"]`, nil, "train.en would be read as de")
	l.write("train.pt", l.read("train.en"))
	l.run(exported+`files = ["train.de", "train.pt"]`, "target=pt-BR")
	l.run(exported + `files = ["train.de", "train.tok"]`)
	l.run(exported + `files = ["train.de", "train.de"]`)
	l.run(exported + `files = ["train.de", "train.fr"]` + "\n" + `languages = ["de", "en"]`)
}

func TestAnExportKeepsEveryReference(t *testing.T) {
	l := newLab(t)
	l.write("second.en", "1\n2\n3\n4\n")
	l.run(exported + `prefix = "test"` + "\n" + `references = "second.en"`)
	l.equal(l.read("out/data/c/corpus.ref2.en"), l.read("second.en"))
}

func TestARunDoesNotRemoveItsOwnInputs(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem + "[data.c]\nfrom = \"train\"\nexport = true")
	for input, system := range map[string]string{
		"out/systems/a/test.txt":         `{ engine = "files", outputs = "out/systems/a/{test}.txt" }`,
		"out/systems/a/model/model.json": `{ engine = "memo", train = "train", parent = "out/systems/a/model" }`,
		"out/data/c/corpus.de":           `{ engine = "memo", train = "train", words = "out/data/c/corpus.de" }`,
	} {
		err := Run(t.Context(), l.options(corpora+"[system]\nb = "+system))
		if err == nil || !l.exists(input) {
			t.Fatalf("%s: got %v", input, err)
		}
		l.contains(err.Error(), l.path(input), "another --out")
	}
}
