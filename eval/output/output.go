// Package output formats scores as sacreBLEU prints them, for the scripts that parse that.
package output

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tandem-mt/tandem/eval"
)

// Style selects a form of output.
type Style struct {
	Format    string // "json", "text", or "latex", which is like text except in tables
	Width     int    // digits after the decimal point
	Short     bool   // abbreviate signatures, except in JSON
	ScoreOnly bool   // for one system, print numbers alone
}

func (s Style) number(value float64) string { return strconv.FormatFloat(value, 'f', s.Width, 64) }

// rounded is a value as JSON, with at most Width decimals.
func (s Style) rounded(value float64) json.Number {
	value, _ = strconv.ParseFloat(s.number(value), 64) // a number just formatted
	return exact(value)
}

// exact is a value as JSON. It always has a decimal point, so that Python reads it as a float.
func exact(value float64) json.Number {
	digits := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return json.Number(digits)
}

func (s Style) interval(estimate eval.Estimate) string {
	return s.number(estimate.Mean) + " ± " + s.number(estimate.CI)
}

// Line formats a score on one line, with its confidence interval if it has one.
func (s Style) Line(estimate eval.Estimate) string {
	line := s.number(estimate.Score)
	if estimate.Mean > 0 {
		line += " (μ = " + s.interval(estimate) + ")"
	}
	if s.ScoreOnly {
		return line
	}
	return strings.TrimSpace(estimate.Name + "|" + estimate.Signature.Format(s.Short) + " = " + line + " " + estimate.Details)
}

// System formats the scores of one system.
func (s Style) System(estimates []eval.Estimate) string {
	lines := make([]string, len(estimates))
	for i, estimate := range estimates {
		if s.Format == "json" && !s.ScoreOnly {
			lines[i] = indented(s.object(estimate), " ")
		} else {
			lines[i] = s.Line(estimate)
		}
	}
	if s.Format == "json" && len(lines) > 1 {
		return "[\n" + strings.Join(lines, ",\n") + "\n]\n"
	}
	equals := func(line string) int { // the column of the first equals sign, or 0
		return utf8.RuneCountInString(line[:strings.IndexByte(line, '=')+1])
	}
	column := 0
	for _, line := range lines {
		column = max(column, equals(line))
	}
	var out strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&out, "%*s%s\n", column-equals(line), "", line)
	}
	return out.String()
}

func (s Style) object(estimate eval.Estimate) object {
	o := object{{"name", estimate.Name}, {"score", s.rounded(estimate.Score)}, {"signature", estimate.Signature.String()}}
	if estimate.Mean > 0 {
		o = append(o, member{"confidence_mean", s.rounded(estimate.Mean)}, member{"confidence_var", s.rounded(estimate.CI)},
			member{"confidence", "μ = " + s.interval(estimate)})
	}
	if estimate.Details != "" {
		o = append(o, member{"verbose_score", estimate.Details})
	}
	for _, field := range estimate.Signature {
		o = append(o, member{field.Key, field.Value})
	}
	return o
}

// An object is a JSON object that keeps the order of its members.
type object []member

type member struct {
	key   string
	value any
}

func (o object) MarshalJSON() ([]byte, error) {
	members := make([]string, len(o))
	for i, m := range o {
		members[i] = indented(m.key, "") + ":" + indented(m.value, "")
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

// indented encodes strings, numbers, nil and objects of them, which cannot fail.
func indented(value any, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n")
}
