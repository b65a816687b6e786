package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/report/chart"
)

const (
	// Page is the name of the report in an output folder.
	Page = "report.html"
	// Folder holds its tables and charts as files.
	Folder = "report"

	maxFigures  = 150 // of a section
	maxRows     = 300 // of a table in the page
	maxFailures = 100
	// MaxLogs is the number of failures whose logs the page shows.
	MaxLogs = 20
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// section is a part of the page. One with no figure and no note is left out.
type section struct {
	Title   string
	Notes   []string
	Figures []*figure
	Browser bool
}

func (s *section) add(f figure) { s.Figures = append(s.Figures, &f) }

func (s *section) note(text string) {
	if text != "" {
		s.Notes = append(s.Notes, text)
	}
}

// figure is a chart, a table or both, or else a text.
type figure struct {
	Name           string // becomes the name of its files
	Title, Caption string
	Folded         bool
	Chart          chart.Chart
	Table          *table
	TableTitle     string // under a chart; "Numbers" if empty
	Text           string

	SVG     template.HTML
	Exports []export // those that the page holds
	Cut     string   // says that the page lacks rows of the table
}

// File is an output, by its slash-separated path in the output folder.
type File struct {
	Path string
	Data []byte
}

func (r *Report) sections() []section {
	all := []section{r.overview(), r.noise(), r.parameters(), r.sizes(), r.scores(), r.selections(), r.filters(), r.curves(),
		{Title: "Sentences", Browser: slices.ContainsFunc(r.Tests, func(t *TestSet) bool { return t.Sample.Translations != nil })},
		r.leakage(), r.cost(), r.provenance()}
	return slices.DeleteFunc(all, func(s section) bool { return s.Figures == nil && s.Notes == nil && !s.Browser })
}

// Files returns results.json, results.tsv, each table and chart, and last the page, which needs no other file.
func (r *Report) Files() ([]File, error) {
	results, err := r.JSON()
	if err != nil {
		return nil, err
	}
	tsv, err := r.TSV()
	if err != nil {
		return nil, err
	}
	files := []File{{"results.json", results}, {"results.tsv", tsv}}
	sections, names := r.sections(), fileNames{}
	for i := range sections {
		s := &sections[i]
		s.note(partly(maxFigures, len(s.Figures), "tables and charts"))
		s.Figures = s.Figures[:min(len(s.Figures), maxFigures)]
		for _, f := range s.Figures {
			f.Name = names.take(f.Name)
			files = append(files, f.render()...)
		}
	}
	page, err := r.page(sections)
	return append(files, File{Page, page}), err
}

// render returns the figure's files, and readies it for the page.
func (f *figure) render() (files []File) {
	path := Folder + "/" + f.Name + "."
	if f.Chart != nil {
		svg := chart.SVG(f.Chart, f.Title)
		f.SVG, files = template.HTML(svg), append(files, File{path + "svg", svg})
	}
	if f.Table == nil {
		return files
	}
	f.Exports = f.Table.exports()
	for _, e := range f.Exports {
		files = append(files, File{path + e.Extension, []byte(e.Text)})
	}
	if rows := f.Table.Rows; len(rows) > maxRows {
		f.Cut = partly(maxRows, len(rows), "rows") + " " + path + "csv has them all."
		f.Exports, f.Table = nil, &table{f.Table.Headings, rows[:maxRows]}
	}
	return files
}

// fileNames hands out names of lower-case ASCII letters, digits and hyphens, which are safe in any path, command or link.
type fileNames map[string]bool

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

func (n fileNames) take(text string) string {
	const maxName = 100
	base := unsafeInName.ReplaceAllString(strings.ToLower(text), "-")
	base = strings.Trim(base[:min(len(base), maxName)], "-")
	name := base
	for i := 2; n[name]; i++ {
		name = fmt.Sprintf("%s-%d", base, i)
	}
	n[name] = true
	return name
}

func (r *Report) page(sections []section) ([]byte, error) {
	var data struct {
		Exports map[string]string `json:"exports"`
		Sets    []browsed         `json:"sets"`
	}
	data.Exports = map[string]string{}
	for _, s := range sections {
		for _, f := range s.Figures {
			for _, e := range f.Exports {
				data.Exports[f.Name+"."+e.Extension] = e.Text
			}
		}
	}
	for _, test := range r.Tests {
		if test.Sample.Translations != nil {
			data.Sets = append(data.Sets, test.browse())
		}
	}
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	// A checkout may have turned the line ends into CRLF, which browsers hash as LF.
	script := strings.ReplaceAll(pageScript, "\r", "")
	hash := sha256.Sum256([]byte(script))
	var out bytes.Buffer
	err = parsed.Execute(&out, map[string]any{"Report": r, "Sections": sections, "Data": data,
		"Failures": r.Failures[:min(len(r.Failures), maxFailures)], "FailureNote": partly(maxFailures, len(r.Failures), "failures"),
		"Style": template.CSS(pageStyle), "Script": template.JS(script), "Hash": base64.StdEncoding.EncodeToString(hash[:])})
	return out.Bytes(), err
}
