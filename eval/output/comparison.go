package output

import (
	"fmt"
	"strings"

	"github.com/tandem-mt/tandem/eval"
)

// A Test is the kind of significance test behind a [Comparison].
type Test int

// The tests.
const (
	NoTest Test = iota
	Bootstrap
	Randomization
)

// significanceLevel is the largest p-value that earns a star.
const significanceLevel = 0.05

// A Comparison holds the scores of several systems. Under a test, the first is the baseline.
type Comparison struct {
	Systems   []string
	Estimates [][]eval.Estimate // [metric][system]
	Test      Test
	Samples   int
}

// Comparison formats the scores of several systems as JSON, or as a table with a legend.
func (s Style) Comparison(c Comparison) string {
	if s.Format == "json" {
		return indented(s.objects(c), "    ") + "\n"
	}
	var out strings.Builder
	if s.Format == "latex" {
		out.WriteString(latexTable(s.cells(c, " ")))
	} else {
		out.WriteString(boxTable(s.cells(c, "\n")))
	}
	heading := func(title string) {
		rule := strings.Repeat("-", len(title))
		fmt.Fprintf(&out, "\n%s\n%s\n%s\n", rule, title, rule)
	}
	if c.Test != NoTest {
		if c.Test == Bootstrap {
			heading(fmt.Sprintf("Paired bootstrap resampling test with %d resampling trials", c.Samples))
			out.WriteString(" - In brackets are the mean score of the resamples and half the width of its 95% interval.\n")
		} else {
			heading(fmt.Sprintf("Paired approximate randomization test with %d trials", c.Samples))
		}
		out.WriteString(" - p is the chance of so large a gap to the first system if the two were equally good.\n")
		fmt.Fprintf(&out, " - A star marks p <= %v: the system differs from the baseline, for better or worse.\n", significanceLevel)
	}
	heading("Metric signatures")
	for _, estimates := range c.Estimates {
		fmt.Fprintf(&out, " - %-10s %s\n", estimates[0].Name, estimates[0].Signature.Format(s.Short))
	}
	return out.String()
}

func (s Style) objects(c Comparison) []object {
	objects := make([]object, len(c.Systems))
	for i, system := range c.Systems {
		objects[i] = object{{"system", system}}
		for _, estimates := range c.Estimates {
			estimate := estimates[i]
			var value, pValue, mean, ci any = s.number(estimate.Score), nil, nil, nil
			if i > 0 {
				pValue = exact(estimate.PValue)
			}
			if c.Test == Bootstrap {
				mean, ci = exact(estimate.Mean), exact(estimate.CI)
			}
			if c.Test != NoTest {
				value = object{{"score", exact(estimate.Score)}, {"p_value", pValue}, {"mean", mean}, {"ci", ci}}
			}
			objects[i] = append(objects[i], member{estimate.Name, value})
		}
	}
	return objects
}

// cells returns the table as [row][column], headers first. A p-value follows its score after gap.
func (s Style) cells(c Comparison, gap string) [][]string {
	rows := [][]string{{"System"}}
	for _, system := range c.Systems {
		rows = append(rows, []string{system})
	}
	for _, estimates := range c.Estimates {
		header := estimates[0].Name
		if c.Test == Bootstrap {
			header += " (μ ± 95% CI)"
		}
		rows[0] = append(rows[0], header)
		for i, estimate := range estimates {
			cell := s.number(estimate.Score)
			if c.Test == Bootstrap {
				cell += " (" + s.interval(estimate) + ")"
			}
			if c.Test != NoTest && i > 0 {
				cell += fmt.Sprintf("%s(p = %.4f)", gap, estimate.PValue)
				if estimate.PValue <= significanceLevel {
					cell += "*"
				}
			}
			rows[i+1] = append(rows[i+1], cell)
		}
	}
	return rows
}
