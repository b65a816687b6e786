package format

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-mt/tandem/core/corpus"
)

// rows reads a file of the given text, and returns "source|target" for each row.
func rows(f File, text io.Reader) (all []string, skipped int, _ error) {
	if f.Languages == nil {
		f.Languages = []string{"de", "en"}
	}
	lines, err := corpus.NewReader(text, f.Path)
	if err != nil {
		return nil, 0, err
	}
	skipped, err = f.read(lines, func(sides [][]byte) error {
		all = append(all, string(bytes.Join(sides, []byte{'|'})))
		return nil
	})
	return all, skipped, err
}

func tmx(units string) string {
	return `<?xml version="1.0" encoding="UTF-16"?>` + "\n" + `<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx version="1.4"><header><prop>x</prop></header><body>` + units + "</body></tmx>\n"
}

type sample struct {
	File
	text, want string
	skipped    int
}

func named(path string, columns ...string) File {
	return File{Path: path, Columns: columns}
}

func samples() map[string]sample {
	const regional = `<tu><tuv xml:lang="pt-PT"><seg>P</seg></tuv><tuv xml:lang="pt_br"><seg>B</seg></tuv><tuv xml:lang="zh-TW"><seg>T</seg></tuv><tuv xml:lang="zh-CN"><seg>C</seg></tuv></tu>`
	return map[string]sample{
		"TSV, in which quotes are text": {named("a.tsv"), "\"ä\tb\"\n\nc\td\n", `"ä|b" ; | ; c|d`, 0},
		"TSV with a header":             {named("a.tsv"), "id\teng\tGerman\n1\ta\tb\n", "b|a", 0},
		"columns by number":             {named("a.tsv", "3", "1"), "a\tb\tc\n", "c|a", 0},
		"columns by name":               {named("a.csv", "Text B", "1"), "x,y,text b\na,b,c\n", "c|a", 0},
		"a header that is said to be":   {File{Path: "a.csv", Header: new(true)}, "x,y\na,b\n", "a|b", 0},
		"a header that is said not to":  {File{Path: "a.csv", Header: new(false)}, "en,de\na,b\n", "en|de ; a|b", 0},
		"CSV":                           {named("a.csv"), "target,source\n\"a, \"\"b\"\"\",\"c \n d\"\n\n,\ne,f\n", `c d|a, "b" ; f|e`, 0},
		"CSV with semicolons":           {named("a.csv"), "Ja, gut;Yes\nNein;No\n", "Ja, gut|Yes ; Nein|No", 0},
		"CSV as Excel declares it":      {named("a.csv"), "sep=|\na| \"b|c\"|\n", "a|b|c", 0},
		"CSV with one column":           {File{Path: "a.csv", Languages: []string{"en"}}, "a; b\n\"c, d\"\n", "a; b ; c, d", 0},
		"quoted TSV":                    {File{Path: "a.tsv", Format: CSV}, "\"de\"\t\"en\"\n\"a\"\t\"b\"\n", "a|b", 0},
		"a spreadsheet's TSV":           {named("a.tsv"), "\"a, b\"\tc\n\"\"\"d\"\"\"\t\"e\nf\"\n", `a, b|c ; "d"|e f`, 0},
		"with commas in quotes":         {named("a.tsv"), "\"a, b\"\t\"c, d\"\ne\t\"f, g\"\n", "a, b|c, d ; e|f, g", 0},
		"with all text in quotes":       {named("a.tsv"), "\"id\"\t\"en\"\t\"de\"\n1\t\"a\"\t\"b\"\n", "b|a", 0},
		"speech in TSV":                 {named("a.tsv"), "\"a\"\t\"b\"\n\"c\"\td\n", `"a"|"b" ; "c"|d`, 0},
		"doubled quotes among others":   {named("a.tsv"), "\"a \"\"b\"\"\"\tc\nd \"e\"\tf\n", `"a ""b"""|c ; d "e"|f`, 0},
		"TSV that is said to be":        {File{Path: "a.tsv", Format: TSV}, "\"\"\"a\"\"\"\tb\n", `"""a"""|b`, 0},
		"names with more words":         {named("a.csv"), "English sentence,Text (DE)\na,b\n", "b|a", 0},
		"fields with more words":        {named("a.jsonl"), `{"source_lang": "de", "source_text": "a", "target_text": "b"}` + "\n", "a|b", 0},
		"a list of words":               {named("a.tsv"), "Hund\tdog\n" + strings.Repeat("a\tb\n", headerRows), "Hund|dog" + strings.Repeat(" ; a|b", headerRows), 0},
		"flat JSON":                     {named("a.jsonl"), `{"id": 1, "en": "a\nb", "de": "\u00e4"}` + "\n\n" + `{"en": "c", "de": null}` + "\n", "ä|a b", 1},
		"Hugging Face's JSON":           {named("a.json"), `{"source": "web", "translation": {"en": "a", "deu": "b"}}` + "\n", "b|a", 0},
		"JSON fields by name":           {named("a.jsonl", "x.y", "z"), `{"x": {"y": "a"}, "z": "b"}` + "\n", "a|b", 0},
		"TMX with markup": {named("a.tmx"), tmx(`<tu><note>n</note><tuv lang="EN-US"><prop>p</prop><seg>a <bpt i="1">&lt;a title="<sub>s</sub>"></bpt>b<ept i="1">&lt;/a></ept> &amp;
			<hi>c<ph type="lb"/>d</hi></seg></tuv><tuv xml:lang="de"><seg><![CDATA[<ä>]]></seg></tuv></tu>`), "<ä>|a b & c d", 0},
		"TMX units that lack a language": {named("a.tmx"), tmx(`<tu><tuv xml:lang="de"><seg>a</seg></tuv><tuv xml:lang="fr"><seg>b</seg></tuv></tu>
			<tu><tuv xml:lang="de"><seg>c</seg></tuv><tuv xml:lang="en"><seg> </seg></tuv></tu>
			<tu><tuv xml:lang="en-GB"><seg>d</seg></tuv><tuv xml:lang="en"><seg>e</seg></tuv><tuv xml:lang="de-AT"><seg>f</seg></tuv></tu>`), "c| ; f|e", 1},
		"regions and scripts": {File{Path: "a.tmx", Languages: []string{"pt-BR", "zh-Hans"}}, tmx(regional), "B|C", 0},
		"one language twice":  {File{Path: "a.tmx", Languages: []string{"pt", "pt"}}, tmx(regional), "P|B", 0},
		"XLIFF 1.2": {named("a.xlf"), `<xliff version="1.2"><file source-language="en-US"><body><group>
			<trans-unit><source>a <g id="1">b</g><x id="2"/></source><target>c<ph>%s</ph></target><alt-trans><target>no</target></alt-trans></trans-unit>
			<trans-unit><source>d</source></trans-unit><trans-unit><source>e</source><target state="needs-translation">e</target></trans-unit>
			<trans-unit><source>OK</source><target>OK</target></trans-unit></group>
			<group translate="no"><trans-unit><source>f</source><target>g</target></trans-unit></group></body></file>
			<file source-language="en" target-language="fr"><body><trans-unit><source>h</source><target>i</target></trans-unit></body></file></xliff>` + "\n", "c|a b ; OK|OK", 4},
		"XLIFF 2": {named("a.xliff"), `<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" xmlns:m="urn:oasis:names:tc:xliff:matches:2.0" srcLang="de" trgLang="en"><file><unit>
			<m:matches><m:match><source>x</source><target>y</target></m:match></m:matches><originalData><data id="d">z</data></originalData>
			<segment><source><pc id="1">a</pc><cp hex="0009"/>b</source><target><mrk id="m">c</mrk><ph id="2"/></target></segment>
			<ignorable><source>-</source><target>-</target></ignorable><segment><source>d</source><target/></segment>
			<segment state="final"><source>e</source><target>f</target></segment></unit></file></xliff>` + "\n", "a\tb|c ; e|f", 1},
	}
}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	for name, s := range samples() {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s.text)
		for _, text := range []string{s.text, "\uFEFF" + strings.ReplaceAll(s.text, "\n", "\r\n"), strings.TrimSuffix(s.text, "\n"), wide} {
			got, skipped, err := rows(s.File, strings.NewReader(text))
			if strings.Join(got, " ; ") != s.want || skipped != s.skipped || err != nil {
				t.Errorf("%s: got %q, %d skipped, %v; want %q, %d", name, got, skipped, err, s.want, s.skipped)
			}
		}
	}
}

func TestFaultsNameTheFileAndTheLine(t *testing.T) {
	for _, c := range [][3]string{
		{"a.tsv", "a\tb\tc\n", "a.tsv:1: the row has 3 columns for 2 languages"},
		{"a.tsv", "de\tsentence\n", "a.tsv:1: the first row, [\"de\" \"sentence\"], may be a header"},
		{"a.csv", "text,Translation\na,b\n", `a.csv:1: the first row, ["text" "Translation"], may be a header`},
		{"a.tsv", "Satz\tÜbersetzung\n" + strings.Repeat("Ja.\tYes.\n", headerRows), `a.tsv: the first row, ["Satz" "Übersetzung"], may be a header`},
		{"a.csv", "Quelle,Ziel (B)\n" + strings.Repeat("Ja.,Yes.\n", labelRows) + "a,b\n", "may be a header"},
		{"a.tsv", strings.Repeat(strings.Repeat("a", quoteBytes/2)+"\tb\n", 2) + "\"\"\"a\"\"\"\tb\n", "a.tsv:3: the row is the first that is quoted"},
		{"a.tsv", "a,b\n", `a.tsv:1: the row "a,b" has one column for two languages`},
		{"a.csv", "a,b\nc,d,e\n", "a.csv:2: the row has 3 columns and the first has 2"},
		{"a.csv", "a,b\n\"c,d\ne,f\n", "a.csv:2: invalid CSV"},
		{"a.csv", "Title,\na,b\n", `a.csv:1: the first row, ["Title" ""], may be a header`},
		{"a.tsv", "Title\t\nde\ten\n", "a.tsv:2: the row looks like a header"},
		{"a.csv", "a,b\n\"\n\xe4\",c\n", "a.csv:3: invalid UTF-8"},
		{"a.jsonl", "{\"de\": \"a\", \"en\": \"b\"}\n{\"de\"", "a.jsonl:2: want JSON Lines"},
		{"a.json", "[{}]", "a.json:1: want JSON Lines"},
		{"a.jsonl", strings.Repeat(`{"a":`, 20000), "a.jsonl:1: want JSON Lines"},
		{"a.jsonl", `{"de": ["a"], "en": "b"}`, `a.jsonl:1: the field "de" is not a string`},
		{"a.jsonl", `{"x": "a", "y": "b"}`, "none of its 1 entries has text in de and en; its fields are x, y"},
		{"a.tmx", tmx(`<tu><tuv lang="fr"><seg>a</seg></tuv></tu>`), "it has text in fr"},
		{"a.tmx", tmx("\n<tu>\xe4"), "a.tmx:3: invalid UTF-8"},
		{"a.tmx", "<tmx>\n<body><tu>", "a.tmx:3: invalid XML: unexpected EOF"},
		{"a.tmx", `<!DOCTYPE tmx [<!ENTITY e SYSTEM "other.txt">]>` + "\n<tmx>&e;</tmx>", "a.tmx:2: invalid XML: invalid character entity &e;"},
		{"a.tmx", "<tmx>" + strings.Repeat("<a>", 1000), "a.tmx:1: elements are nested more than 256 deep"},
		{"a.xlf", "\n<tmx/>", "a.xlf:2: want <xliff>"},
		{"a.xlf", "text", "a.xlf has no <xliff> element"},
	} {
		if _, _, err := rows(named(c[0]), strings.NewReader(c[1])); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%.60q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestATitleIsNotTakenForTheHeader(t *testing.T) {
	got, _, err := rows(File{Path: "a.csv", Header: new(true)}, strings.NewReader("Title,\nen,de\na,b\n"))
	if !strings.Contains(fmt.Sprint(err), "a.csv:2: the row looks like a header") {
		t.Error(got, err)
	}
}

// endless repeats a line for ever.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", 4095)+"\n"), nil }

func TestAnOpenQuoteDoesNotSwallowTheFile(t *testing.T) {
	_, _, err := rows(named("a.csv"), io.MultiReader(strings.NewReader("a,b\n\""), endless{}))
	if !strings.Contains(fmt.Sprint(err), "a.csv:2: the entry is longer than the limit") {
		t.Error(err)
	}
}

func TestPlain(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"c.de": "a\n", "c.en": "b\n", "c.csv": "en,de\nb,a\n",
		"de.sgm": `<srcset><doc docid="1"><seg id="1">a</seg></doc></srcset>`,
		"c.xml":  `<dataset><doc><src lang="en"><seg id="1">b</seg></src><ref lang="de"><seg id="1">a</seg></ref></doc></dataset>`} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	all := []Corpus{{Paths: []string{"de.sgm", "c.en"}, Source: "de", Target: "en"}}
	for _, name := range []string{"c", "c.csv", "c.xml"} {
		c, err := Find(name, "de", "en")
		if all = append(all, c); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range all {
		plain, _, err := c.Plain(t.Context(), t.TempDir())
		source, _ := os.ReadFile(plain.Source)
		target, _ := os.ReadFile(plain.Target)
		if string(source)+string(target) != "a\nb\n" || err != nil {
			t.Errorf("%v: got %q, %q, %v", c.Paths, source, target, err)
		}
	}
	for want, paths := range map[string][]string{"names no format": {"c.de"}, "one side only": {"de.sgm"}, "holds both sides": {"c.de", "c.tmx"}} {
		if _, _, err := (Corpus{Paths: paths, Source: "de", Target: "en"}).Plain(t.Context(), t.TempDir()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: got %v, want %s", paths, err, want)
		}
	}
}

func fuzz(f *testing.F, kind string) {
	for _, s := range samples() {
		if s.Kind() == kind {
			f.Add(s.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _, err := rows(named("fuzz."+kind), strings.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "fuzz."+kind) {
			t.Errorf("the error does not name the file: %v", err)
		} else if strings.Contains(strings.Join(got, ""), "\n") {
			t.Errorf("a line break in %q", got)
		}
	})
}

func FuzzTSV(f *testing.F)   { fuzz(f, TSV) }
func FuzzCSV(f *testing.F)   { fuzz(f, CSV) }
func FuzzJSONL(f *testing.F) { fuzz(f, JSONL) }
func FuzzTMX(f *testing.F)   { fuzz(f, TMX) }
func FuzzXLIFF(f *testing.F) { fuzz(f, XLIFF) }

func ExampleFile_Read() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "pairs.jsonl")
	_ = os.WriteFile(path, []byte(`{"translation": {"en": "a dog", "de": "ein Hund"}}`), 0o666)

	skipped, err := File{Path: path, Languages: []string{"de", "en"}}.Read(func(sides [][]byte) error {
		fmt.Printf("%s = %s\n", sides[0], sides[1])
		return nil
	})
	fmt.Println(skipped, err)
	// Output:
	// ein Hund = a dog
	// 0 <nil>
}
