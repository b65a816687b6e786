package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/configs"
	"github.com/tandem-mt/tandem/core/config"
)

func TestFind(t *testing.T) {
	for _, c := range []struct{ files, source, want string }{
		{"README.md run.sh run.py", "", "{  [] [] [] []}"},
		{"train.en train.zh.gz train.bpe.en train.bpe.zh val.zh val.en test.en test.zh test.bpe.en test.bpe.zh latest.en latest.zh", "",
			"{zh en [{prefix [train]}] [{prefix [val]}] [{prefix [test]}] [{prefix [latest]} {prefix [test.bpe]} {prefix [train.bpe]}]}"},
		{"a/europarl.en-fr.en a/europarl.en-fr.fr test/x.en test/x.fr newstest2014.fr newstest2014.en", "",
			"{en fr [{prefix [a/europarl.en-fr]}] [] [{prefix [test/x]} {prefix [newstest2014]}] []}"},
		{"train.de train.en", "en", "{en de [{prefix [train]}] [] [] []}"},
		{"train.hsb train.pt-BR", "hsb", "{hsb pt-BR [{prefix [train]}] [] [] []}"},
		{"memory.de-it.tmx dev.src dev.tgt runs/x/results.tsv .git/train.tsv", "", "{de it [{file [memory.de-it.tmx]}] [{files [dev.src dev.tgt]}] [] []}"},
		{"train.de train.en train.fr", "", "has text in de, fr, en; choose"},
		{"train.tsv", "", "cannot tell the languages"},
		{"a.de a.en b.de b.en", "", "cannot tell which corpus"},
		{"a/train.de a/train.en b/train.de b/train.en", "", "cannot tell which corpus"},
	} {
		t.Chdir(t.TempDir())
		for name := range strings.FieldsSeq(c.files) {
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				t.Fatal(err)
			} else if err := os.WriteFile(name, nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		e, err := Find(".", c.source, "")
		if got := filepath.ToSlash(fmt.Sprint(e, err)); !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.files, got, c.want)
		}
	}
}

func TestPathsStayText(t *testing.T) {
	const name = "a\"\n[system.x] #{data}"
	odd := []Corpus{{"prefix", []string{name}}}
	text, err := Experiment{"de", "en", odd, odd, append(odd, odd...), odd}.Config("sub")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("x.toml", string(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	items, err := cfg.Expand(func(config.Section, config.Table) ([]config.Ref, error) { return nil, nil }, nil)
	if err != nil || len(items) != 6 || items[0].Variants[0].Text("prefix") != "../"+name {
		t.Errorf("%v in\n%s", err, text)
	}
}

func TestEveryStudyLooksForItsDataWhereItIsTold(t *testing.T) {
	studies, err := Studies(configs.Files)
	if err != nil || len(studies) < 5 {
		t.Fatal(studies, err)
	}
	for _, study := range studies {
		text, err := study.Config(".", "my $1 data")
		if err != nil || strings.Contains(string(text), "../") || strings.Contains(string(text), `data = "my $1 data"`) != (study.Needs() != nil) {
			t.Errorf("%v in\n%s", err, text)
		}
	}
}
