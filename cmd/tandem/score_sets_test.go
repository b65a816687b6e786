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
	output := run("", "tandem", "score", "-t", "wmt22", "-l", "liv-en", "--echo", "NiuTrans")
	for _, line := range []string{
		"-t wmt19 -l en-de --echo all", "-t wmt22 -l liv-en --echo all -ol non-liv", "-t wmt22 -l liv-en --list",
		"-t wmt22 -l liv-en -m bleu chrf -w 4 -d", "-t wmt22 -l liv-en -ol en -w 4",
	} {
		args := strings.Fields(line)
		if got, want := run(output, append([]string{"tandem", "score"}, args...)...), run(output, append([]string{peer}, args...)...); got != want {
			t.Errorf("%s: got\n%.600s\nwant\n%.600s", line, got, want)
		}
	}
}
