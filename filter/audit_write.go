package filter

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

//go:embed audit.html
var auditPage string

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
func commas(n int) string          { return humanize.Comma(int64(n)) }

// WriteHTML writes a page that needs no other file.
func (a *Audit) WriteHTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{"percent": percent, "commas": commas}).Parse(auditPage)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*Audit
		Rows []Category
	}{a, slices.Concat(a.Categories, a.Duplicates)})
}

// WriteText writes the table for a terminal, and then some examples of each category.
func (a *Audit) WriteText(w io.Writer, examples int) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s: %s pairs, %s to %s. The verdicts are %s.\n", printable(a.Corpus), commas(a.Pairs), a.SourceLang, a.TargetLang, a.Labels)
	for _, rows := range [][]Category{a.Categories, a.Duplicates} {
		fmt.Fprintln(out)
		for _, c := range rows {
			fmt.Fprintf(out, "%-15s %6s %11s  %s\n", c.Name, percent(c.Share), commas(c.Pairs), c.Meaning)
		}
	}
	for _, c := range slices.Concat(a.Categories, a.Duplicates) {
		for i, e := range head(c.Examples, examples) {
			if i == 0 {
				fmt.Fprintf(out, "\n%s\n", c.Name)
			}
			fmt.Fprintf(out, "%9d  %s\n%9s  %s\n", e.Line, printable(e.Source), "", printable(e.Target))
		}
	}
	return out.Flush()
}

// printable keeps a line from steering the terminal, or filling it.
func printable(line string) string {
	return runewidth.Truncate(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, line), 120, "…")
}
