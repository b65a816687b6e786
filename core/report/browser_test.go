package report

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/audits"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var pages = flag.String("pages", "", "keep the pages that the browser opens in this `folder`")

// tab is a page in headless Chromium. An error in its console, or a breach of its policy, fails the test.
type tab struct {
	*testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
	err = chromedp.Listen(ctx, func(event any) {
		switch event.(type) {
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled, *log.EventEntryAdded, *audits.EventIssueAdded:
			text, _ := json.Marshal(event)
			t.Errorf("the console has %s", text)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) open(name string, r *Report) map[string]string {
	b.Helper()
	dir := *pages
	if dir == "" {
		dir = b.TempDir()
	}
	rendered, path := files(b, r), filepath.Join(dir, name+".html")
	if err := os.WriteFile(path, []byte(rendered[Page]), 0o666); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + filepath.ToSlash(path)))
	return rendered
}

// eval runs statements that may use await, $ and texts, and returns their result as a string.
func (b tab) eval(statements string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`(async () => {
		const $ = (s) => document.querySelector(s), texts = (s) => [...document.querySelectorAll(s)].map((e) => e.textContent).join("|");
		const choose = (s, value) => { $(s).value = value; $(s).dispatchEvent(new Event("input")); };
		`+statements+`})().then(String)`, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatal(err)
	}
	return got
}

func (b tab) want(statements, want string) {
	b.Helper()
	if got := b.eval(statements); got != want {
		b.Errorf("%s\ngot  %q\nwant %q", statements, got, want)
	}
}

// download clicks a button, and returns what the page offers under the name that it gives.
func (b tab) download(name string) string {
	b.Helper()
	return b.eval(`let blob, name;
		const create = URL.createObjectURL;
		URL.createObjectURL = (b) => create(blob = b);
		HTMLAnchorElement.prototype.click = function () { name = this.download; };
		$('[data-file="` + name + `"]').click();
		return name === "` + name + `" && new TextDecoder("utf-8", { ignoreBOM: true }).decode(await blob.arrayBuffer())`)
}

func TestInABrowser(t *testing.T) {
	b := newTab(t)
	rendered := b.open("noise", noiseStudy())

	// The browser starts with the system that fell furthest, beside its baseline.
	b.want(`return texts(".line:first-child mark")`, "rides|bike|fährt ein rotes")
	b.want(`choose("#against", "first"); return texts(".line:first-child mark")`, "rides a red bike|fährt ein rotes bicycle")
	b.want(`choose("#only", "differ"); return texts(".line > a")`, "#1|#2")
	b.want(`choose("#order", "most"); return texts(".line > a")`, "#2|#1")
	b.want(`choose("#only", "copies"); return texts(".line > a")`, "#2")
	b.want(`choose("#only", "all"); choose("#search", "#3"); return texts(".line > a")`, "#3")
	b.want(`choose("#search", "zebra"); return texts("#found").trim()`, "No line matches. Only 3 of 1000 lines, evenly spaced, are shown.")
	b.want(`choose("#search", "MAN FÄHRT"); return texts(".line > a") + [...CSS.highlights.get("found")]`, "#1man fährt")

	const column = `$("#figure-scores-news th:nth-child(3) button").click(); return texts("#figure-scores-news tbody tr:first-child td:nth-child(3)")`
	for _, top := range []string{"-0.01", "-23.94*", "base"} {
		b.want(column, top)
	}

	for _, name := range []string{"noise-news-bleu.tex", "noise-news-bleu.md", "noise-news-bleu.csv"} {
		if got := b.download(name); got != rendered["report/"+name] {
			t.Errorf("the button gives another %s than the file:\n%s", name, got)
		}
	}
	contains(t, b.download("noise-news-bleu.svg"), `xmlns="http://www.w3.org/2000/svg"`, ">-23.9*<")
	b.want(`return [...document.querySelectorAll(".prose")].slice(2, 4).map((e) => e.dir)`, "ltr,rtl")

	b.do(chromedp.EmulateViewport(380, 800))
	b.want(`return document.documentElement.scrollWidth <= 380`, "true")

	b.open("adaptation", adaptationStudy())
	b.open("size", sizeStudy())

	long := example()
	long.Tests[0].Lines, long.Tests[0].Sample = 25, Sample{Lines: spread(25, 25), Reference: strings.Fields(strings.Repeat("我爱北京 ", 25)),
		Translations: [][]string{strings.Fields(strings.Repeat("我爱南京 ", 25))}}
	b.open("paged", long)
	b.want(`$("#next").click(); return texts("#found").trim() + $("#next").disabled + texts("mark")`, "21–25 of 25 lines. Only 1 of 3 systems are shown.true南|南|南|南|南")

	b.open("syntax", namedStudy(syntax))
	b.want(`return document.querySelectorAll("img, script").length`, "2")
	b.want(`return $(".line p").textContent`, syntax)
}
