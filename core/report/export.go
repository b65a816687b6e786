package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// export is a table in one format.
type export struct {
	Format, Extension string
	Text              string
}

func (t *table) exports() []export {
	return []export{{"LaTeX", "tex", t.latex()}, {"Markdown", "md", t.markdown()}, {"CSV", "csv", t.csv()}}
}

// tagged returns a cell's text with its tags.
func (c cell) tagged() string {
	if c.Tags == nil {
		return c.Text
	}
	return c.Text + " (" + strings.Join(c.Tags, ", ") + ")"
}

// typeset returns the headings and the rows, with all text escaped and the best cells in bold.
func (t *table) typeset(escape func(text string, numeric bool) string, bold string) (lines [][]string) {
	var headings []string
	for _, heading := range t.Headings {
		headings = append(headings, escape(plain(heading), false))
	}
	lines = append(lines, headings)
	for _, row := range t.Rows {
		var line []string
		for _, c := range row {
			text := escape(plain(c.tagged()), c.Numbers != nil)
			if c.Best {
				text = fmt.Sprintf(bold, text)
			}
			line = append(line, strings.TrimSpace(text+" "+escape(plain(c.Aside), c.Numbers != nil)))
		}
		lines = append(lines, line)
	}
	return lines
}

func (t *table) alignments(left, right string) (marks []string) {
	for _, numeric := range t.Numeric() {
		marks = append(marks, map[bool]string{false: left, true: right}[numeric])
	}
	return marks
}

// latex returns a tabular for the package booktabs.
func (t *table) latex() string {
	// A row must not start with [ or *, which the \\ before it would take; - and ` would form ligatures.
	special := []string{`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
		"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
		"`", `\textasciigrave{}`, "[", "{[}", "]", "{]}", "*", "{*}", "±", `$\pm$`, "Δ", `$\Delta$`}
	escapers := map[bool]*strings.Replacer{
		false: strings.NewReplacer(slices.Concat(special, []string{"--", "-{}-{}"})...),
		true:  strings.NewReplacer(slices.Concat(special, []string{"-", "$-$"})...),
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%% \\usepackage{booktabs}\n\\begin{tabular}{%s}\n\\toprule\n", strings.Join(t.alignments("l", "r"), ""))
	for i, line := range t.typeset(func(text string, numeric bool) string { return escapers[numeric].Replace(text) }, `\textbf{%s}`) {
		if strings.HasPrefix(line[0], "(") { // booktabs' rules look ahead too
			line[0] = "{}" + line[0]
		}
		if out.WriteString(strings.Join(line, " & ") + " \\\\\n"); i == 0 {
			out.WriteString("\\midrule\n")
		}
	}
	return out.String() + "\\bottomrule\n\\end{tabular}\n"
}

// markdown returns a table in GitHub's flavour.
func (t *table) markdown() string {
	var pairs []string
	for _, special := range "\\`*_[]<>|&~$" {
		pairs = append(pairs, string(special), `\`+string(special))
	}
	escaper := strings.NewReplacer(pairs...)
	lines := t.typeset(func(text string, _ bool) string { return escaper.Replace(text) }, "**%s**")
	var out strings.Builder
	for _, line := range slices.Insert(lines, 1, t.alignments(":--", "--:")) {
		out.WriteString("| " + strings.Join(line, " | ") + " |\n")
	}
	return out.String()
}

// csv gives each number of a cell a column of its own, and rounds none.
func (t *table) csv() string {
	records := make([][]string, 1+len(t.Rows))
	for i, heading := range t.Headings {
		var names ordered[bool]
		for _, row := range t.Rows {
			for _, n := range row[i].Numbers {
				names.at(n.Name)
			}
		}
		if names.keys == nil {
			records[0] = append(records[0], inert(heading))
			for j, row := range t.Rows {
				records[j+1] = append(records[j+1], inert(row[i].tagged()))
			}
		}
		for _, name := range names.keys {
			records[0] = append(records[0], inert(strings.TrimSpace(heading+" "+name)))
			for j, row := range t.Rows {
				field := ""
				if k := slices.IndexFunc(row[i].Numbers, func(n number) bool { return n.Name == name }); k >= 0 {
					field = strconv.FormatFloat(row[i].Numbers[k].Value, 'f', -1, 64)
				}
				records[j+1] = append(records[j+1], field)
			}
		}
	}
	out := bytes.NewBufferString("\ufeff")   // without it Excel does not take the text for UTF-8
	_ = csv.NewWriter(out).WriteAll(records) // a buffer takes everything
	return out.String()
}
