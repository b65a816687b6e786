package experiment

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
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
	l.write("tabbed.de", "a\tb\n")
	l.write("marked.de", `<dataset><doc><src lang="de"><seg id="1">a</seg></src><ref lang="en"><seg id="1">b</seg></ref></doc></dataset>`)
	l.run(oneSystem + `[data]
c = { from = "train", export = true }
tabbed = { prefix = "tabbed", languages = ["de"], export = true }
marked = { prefix = "marked", languages = ["de"], export = true }`)
	for name, format := range map[string]string{"tabbed": "tsv", "marked": "wmt"} {
		input := "out/data/" + name + "/corpus.de"
		l.contains(fmt.Sprint(Run(t.Context(), l.options(exported+fmt.Sprintf("file = %q\nformat = %q", input, format)))), l.path(input), "another --out")
	}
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

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	want := l.read("out/results.tsv")
	wide := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return text
		}
	}
	for name, save := range map[string]func(string) string{
		"CRLF and a BOM":   func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"UTF-16 LE":        wide(unicode.LittleEndian),
		"UTF-16 BE":        wide(unicode.BigEndian),
	} {
		dir := "Übung 語 " + name + "/"
		for _, file := range []string{"train.de", "train.en", "test.de", "test.en"} {
			l.write(dir+"ä b/"+file, save(l.read(file)))
		}
		l.write(dir+"x.toml", save(strings.ReplaceAll(oneSystem, `prefix = "`, `prefix = "ä b/`)))
		options := l.options("")
		options.Config = l.path(dir + "x.toml")
		l.equal(Run(t.Context(), options), nil)
		l.equal(len(l.plugin.ran), 0) // every key is the same
		l.equal(l.read("out/results.tsv"), want)
	}
}

func TestEveryFormatIsKeyedByItsText(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	for name, parts := range map[string][3]string{
		"c.csv":   {"de,en\n", "%s,%s\n", ""},
		"c.jsonl": {"{}\n", `{"translation": {"de": "%s", "en": "%s"}}` + "\n", ""},
		"c.tmx":   {"<tmx><body>", `<tu><tuv lang="de"><seg>%s</seg></tuv><tuv lang="en"><seg>%s</seg></tuv></tu>`, "</body></tmx>"},
		"c.xlf":   {`<xliff srcLang="de" trgLang="en">`, "<unit><segment><source>%s</source><target>%s</target></segment></unit>", "</xliff>"},
	} {
		text, targets := parts[0], strings.Fields(l.read("train.en"))
		for i, source := range strings.Fields(l.read("train.de")) {
			text += fmt.Sprintf(parts[1], source, targets[i])
		}
		l.write(name, text+parts[2])
		set := fmt.Sprintf("data.train={file=%q}", name)
		l.equal(l.run(oneSystem, set), "")
		l.equal(strings.Contains(l.stderr.String(), "left out 1 entries"), name == "c.jsonl")

		before, _ := os.Stat(l.path(name)) // an edit that keeps the size and the date
		l.write(name, strings.Replace(text, "four", "f"+name[2:5], 1)+parts[2])
		l.equal(os.Chtimes(l.path(name), before.ModTime(), before.ModTime()), nil)
		l.contains(l.run(oneSystem, set), "engine")

		l.write(name, text+"\n\xe4\n")
		l.contains(fmt.Sprint(Run(t.Context(), l.options(oneSystem, set))), fmt.Sprintf("%s:%d: invalid UTF-8", name, strings.Count(text, "\n")+2))
	}
}
