package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/internal/fixture"
)

// TestNamedSetsMatchSacreBLEU lets both tools read published files from one folder.
func TestNamedSetsMatchSacreBLEU(t *testing.T) {
	peer, dir := fixture.Peer(t, "sacrebleu"), t.TempDir()
	for to, from := range map[string]string{
		"wmt19/raw/sgm/newstest2019-ende-src.en.sgm":                      "newstest2019-ende-src.en.sgm",
		"wmt19/raw/sgm/newstest2019-ende-ref.de.sgm":                      "newstest2019-ende-ref.de.sgm",
		"wmt22/raw/wmt22-news-systems-1.1/xml/wmttest2022.liv-en.all.xml": "wmttest2022.liv-en.all.xml.gz",
		"wmt19/raw/wmt19.test.tgz":                                        "sample-hyp.xml", // any file keeps sacreBLEU from downloading
		"wmt21/AB/raw/wmt21_AB.test.tgz":                                  "sample-hyp.xml",
		"wmt21/AB/raw/test/newstest2021.de-en.xml":                        "sample-src-multirefs.xml",
		"wmt22/raw/wmt22.v1.1.tar.gz":                                     "sample-hyp.xml",
	} {
		lines, err := corpus.ReadLines(fixture.Shared(t, "data/formats/"+from))
		to = filepath.Join(dir, to)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777), corpus.WriteLines(to, lines)); err != nil {
			t.Fatal(err)
		}
	}
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	run := func(input string, command ...string) string {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "SACREBLEU="+dir, "TANDEM_DATA="+dir, "TANDEM_MIRROR="+proxy.URL, "https_proxy="+proxy.URL, "NO_COLOR=1")
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("%q: %v", command, err)
		}
		return strings.ReplaceAll(string(out), "+tandem", "")
	}
	livonian := run("", "tandem", "score", "-t", "wmt22", "-l", "liv-en", "--echo", "NiuTrans")
	source := run("", "tandem", "score", "-t", "wmt21/AB", "-l", "de-en", "--echo", "src")
	for line, output := range map[string]string{
		"-t wmt19 -l en-de --echo all -ol non-de": "", "-t wmt22 -l liv-en --echo all": "", "-t wmt22 -l liv-en --list": "",
		"-t wmt22 -l liv-en -w 4": livonian, "-t wmt21/AB -l de-en -m bleu chrf -w 4 -d": source, "-t wmt21/AB -l de-en -ol en -w 4": source,
	} {
		args := strings.Fields(line)
		if got, want := run(output, append([]string{"tandem", "score"}, args...)...), run(output, append([]string{peer}, args...)...); got != want {
			t.Errorf("%s: got\n%.600s\nwant\n%.600s", line, got, want)
		}
	}
}
