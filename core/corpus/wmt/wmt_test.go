package wmt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/internal/fixture"
)

func describe(set *Set, lines bool) string {
	var parts []string
	for _, t := range set.Texts {
		part := fmt.Sprintf("%s:%s:%s %d-%d", t.Role, t.Name, t.Language, len(t.Lines), t.Missing)
		if lines {
			part += fmt.Sprintf("%q", t.Lines)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

var samples = []struct{ text, want string }{
	{`<refset setid="x"><DOC sysid="A" sysid="ref" docid=d1><p><seg id="1"> a &amp; b <  c
		d</seg><!-- <seg id="9">no</seg> --><SEG id="2"/></p></DOC>
		<doc sysid="B" docid="d1"><seg id="1">e</seg><seg id="2">f</seg></doc></refset>`,
		`ref:A: 2-0["a &amp; b < c d" ""], ref:B: 2-0["e" "f"]`},
	{`<?xml version="1.0"?><mteval><srcset><doc docid="1"><title>no</title><seg id="1">a &amp; b</seg></doc></srcset></mteval>`,
		`src:: 1-0["a & b"]`},
	{`<?xml version='1.0' encoding='utf8'?><dataset><collection>
		<doc id="1" origlang="de"><src lang="de"><p><seg id="10">zehn</seg><seg id="2">zwei &lt;</seg><seg id="3">drei</seg></p></src>
		<ref lang="en" translator="A"><p><seg id="2">two</seg></p><p><seg id="10">ten</seg></p></ref>
		<hyp system="S" lang="en"><p><seg id="10">10</seg></p></hyp></doc>
		<doc id="2" testsuite="x"><src lang="de"><p><seg id="1">nein</seg></p></src></doc></collection></dataset>`,
		`src::de 2-0["zwei <" "zehn"], ref:A:en 2-0["two" "ten"], hyp:S:en 2-1["" "10"]`},
	{"<srcset><doc docid=1><seg\u00a0id=1>a</seg></srcset>", `src:: 1-0["a"]`},
	{"<srcset><doc docid=1>\nseg id=1>a</seg></srcset>", "line 2: a </seg> has no <seg>"},
	{"one line\n", "not a test set"},
	{"<dataset></dataset>", "no segments"},
	{"<dataset>\n<doc><src>", "line 2: invalid XML"},
	{`<dataset><doc id="d"><src><p><seg id="1"/><seg id="1"/></p></src></doc></dataset>`, "segment 1 twice"},
	{`<dataset><doc><src lang="a"/></doc><doc id="d"><src lang="b"/></doc></dataset>`, `in "b", and an earlier one is in "a"`},
	{"<srcset>\n<seg id=1>a</seg>", "line 2: a <seg> lies outside"},
	{"<srcset><doc docid=1>\n<seg id=1>a\n<seg id=2>b</seg>", "line 2: the <seg> is not closed"},
	{"<srcset><doc docid=1><seg id=1>a</seg></doc>", "cut short"},
	{"<refset><doc docid=1 sysid=a><seg>a</seg><seg>b</seg><doc docid=1 sysid=b><seg>a</seg></refset>", "differ in their documents"},
}

func TestParse(t *testing.T) {
	for _, sample := range samples {
		set, err := parse(sample.text, true)
		if err == nil && describe(set, true) != sample.want {
			t.Errorf("got %s, want %s", describe(set, true), sample.want)
		} else if err != nil && !strings.Contains(err.Error(), sample.want) {
			t.Errorf("got %v, want %s", err, sample.want)
		}
	}
}

func TestPublishedFiles(t *testing.T) {
	for name, want := range map[string]string{
		"newstest2019-ende-src.en.sgm":                          "src:ref: 75-0",
		"newstest2019-ende-ref.de.sgm":                          "ref:ref: 75-0",
		"newstest2019.msft-WMT19-document-level.6808.en-de.sgm": "hyp:Microsoft-document-level: 75-0",
		"IWSLT17.TED.dev2010.en-de.de.xml.gz":                   "ref:: 888-0",
		"sample-hyp.xml":                                        "src::en 59-0, hyp:test-team:ha 59-0",
		"sample-src-multirefs.xml":                              "src::en 59-0, ref:A:ha 59-0, ref:B:ha 59-0",
		"wmttest2022.liv-en.all.xml.gz":                         "src::liv 420-0, ref::en 420-0, hyp:",
	} {
		set, err := Read(fixture.Shared(t, "data/formats/"+name))
		if err != nil {
			t.Fatal(err)
		} else if got := describe(set, false); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, err := parse(text, true)
		if err != nil {
			return
		}
		for _, text := range set.Texts {
			if len(text.Lines) != len(set.Documents) || strings.ContainsAny(strings.Join(text.Lines, ""), "\r\n") {
				t.Errorf("%d segments have the lines %q", len(set.Documents), text.Lines)
			}
		}
	})
}
