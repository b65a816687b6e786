package output

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// columnWidths leaves two spaces more than the header, the first row, needs.
func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for c, header := range rows[0] {
		widths[c] = utf8.RuneCountInString(header) + 2
		for _, row := range rows[1:] {
			for line := range strings.SplitSeq(row[c], "\n") {
				widths[c] = max(widths[c], utf8.RuneCountInString(line))
			}
		}
	}
	return widths
}

// layOut returns a row's lines of text, with the first cell flush right and the others centred.
func layOut(row []string, widths []int) (lines [][]string) {
	rest := slices.Clone(row)
	for more := true; more; {
		more = false
		line := make([]string, len(row))
		for c, width := range widths {
			text, after, found := strings.Cut(rest[c], "\n")
			rest[c], more = after, more || found
			spare := width - utf8.RuneCountInString(text)
			left := spare / 2
			if c == 0 {
				left = spare
			}
			line[c] = strings.Repeat(" ", left+1) + text + strings.Repeat(" ", spare-left+1)
		}
		lines = append(lines, line)
	}
	return lines
}

func boxTable(rows [][]string) string {
	widths := columnWidths(rows)
	var out strings.Builder
	rule := func(left, fill, cross, right string) {
		cells := make([]string, len(widths))
		for c, width := range widths {
			cells[c] = strings.Repeat(fill, width+2)
		}
		out.WriteString(left + strings.Join(cells, cross) + right + "\n")
	}
	for i, row := range rows {
		switch i {
		case 0:
			rule("╒", "═", "╤", "╕")
		case 1:
			rule("╞", "═", "╪", "╡")
		default:
			rule("├", "─", "┼", "┤")
		}
		for _, line := range layOut(row, widths) {
			out.WriteString("│" + strings.Join(line, "│") + "│\n")
		}
	}
	rule("╘", "═", "╧", "╛")
	return out.String()
}

// latexTable writes for the booktabs package.
func latexTable(rows [][]string) string {
	escape := strings.NewReplacer(`&`, `\&`, `%`, `\%`, `$`, `\$`, `#`, `\#`, `_`, `\_`, `{`, `\{`, `}`, `\}`, `^`, `\^{}`,
		`~`, `\textasciitilde{}`, `\`, `\textbackslash{}`, `<`, `\ensuremath{<}`, `>`, `\ensuremath{>}`)
	widths := columnWidths(rows)
	var out strings.Builder
	out.WriteString(`\begin{tabular}{r` + strings.Repeat("c", len(widths)-1) + "}\n\\toprule\n")
	for i, row := range rows {
		for _, line := range layOut(row, widths) {
			for c, cell := range line {
				line[c] = escape.Replace(cell)
			}
			out.WriteString(strings.Join(line, "&") + "\\\\\n")
		}
		if i == 0 {
			out.WriteString("\\midrule\n")
		}
	}
	return out.String() + "\\bottomrule\n\\end{tabular}\n"
}
