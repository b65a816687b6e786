package langid

import (
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/synthetic"
)

// respell makes a language that no library knows.
func respell(line string, shift rune) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' {
			return 'a' + (r-'a'+shift)%26
		}
		return r
	}, strings.ToLower(line))
}

func TestIdentifier(t *testing.T) {
	pairs, err := synthetic.Generate("train")
	if err != nil {
		t.Fatal(err)
	}
	var german, english, made, stray []string
	for _, p := range pairs[:300] {
		german, english = append(german, p.Source), append(english, p.Target)
		made, stray = append(made, respell(p.Source, 4)), append(stray, respell(p.Target, 14))
	}
	const french = "Un homme en chemise bleue est assis sur le banc devant la mairie de la ville."
	for name, c := range map[string]struct {
		side      Side
		good, bad []string
	}{
		"a third language that nobody knows":     {Side{"de", slices.Concat(german, stray), nil}, german, stray},
		"a rare third language":                  {Side{"de-AT", german, nil}, german, []string{french}},
		"a language that the library lacks":      {Side{"sw", slices.Concat(made, german), nil}, made, german},
		"two that it lacks, told by clean lines": {Side{"sw", slices.Concat(made[:150], stray), made[150:]}, made[:150], stray},
		"a side that is all in a third language": {Side{"fr", german, nil}, []string{french}, german},
		"or all in the other side's":             {Side{"fr", english, nil}, []string{french}, english},
		"the other side's language":              {Side{"deu", slices.Concat(german, english[:200]), nil}, german, english[:200]},
	} {
		id, err := NewIdentifier(t.Context(), 1, c.side, Side{"en", english, nil})
		if err != nil {
			t.Fatal(err)
		}
		checker := id.NewChecker()
		accepted := func(lines []string) (share float64) {
			for _, line := range lines {
				if checker.Check(line, "")[0].Language == c.side.Language {
					share += 1 / float64(len(lines))
				}
			}
			return share
		}
		if good, bad := accepted(c.good), accepted(c.bad); good < 0.98 || bad > 0.03 {
			t.Errorf("%s: accepted %.2f of its own lines and %.2f of the others", name, good, bad)
		}
	}
}
