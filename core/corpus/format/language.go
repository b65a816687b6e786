package format

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// fit says how well a label in a file, such as "de-AT", "deu" or "German", stands for a language code.
type fit int

const (
	unfit   fit = iota
	loosely     // the same language; only one of the two gives a region or a script
	exactly
)

func fitOf(label, code string) fit {
	label = strings.TrimSpace(label)
	if strings.EqualFold(label, code) {
		return exactly
	}
	want, err := language.Parse(code)
	if err != nil || label == "" {
		return unfit
	} else if strings.EqualFold(label, display.English.Tags().Name(want)) || strings.EqualFold(label, display.Self.Name(want)) {
		return exactly
	}
	got, err := language.Parse(label)
	gotBase, _, gotRegion := got.Raw()
	base, _, region := want.Raw()
	gotScript, _ := got.Script() // a region implies one, so zh-TW is not zh-Hans
	script, _ := want.Script()
	switch none := (language.Region{}); {
	case err != nil || gotBase != base:
		return unfit
	case got == want:
		return exactly
	case got.String() == base.String() || want.String() == base.String(),
		gotScript == script && (gotRegion == region || gotRegion == none || region == none):
		return loosely
	}
	return unfit
}

// maxLabels bounds how many labels a matcher remembers.
const maxLabels = 1000

// matcher finds languages among labels.
type matcher struct {
	languages []string
	fits      map[string][2]fit // of a label to each language
}

func newMatcher(languages []string) *matcher { return &matcher{languages, map[string][2]fit{}} }

// place returns the position of each language's label, or -1. No label serves twice, and exact ones go first.
func (m *matcher) place(labels []string) [2]int {
	places := [2]int{-1, -1}
	for _, want := range []fit{exactly, loosely} {
		for i, label := range labels {
			fits, known := m.fits[label]
			for side := 0; !known && side < len(m.languages); side++ {
				fits[side] = fitOf(label, m.languages[side])
			}
			if !known && len(m.fits) < maxLabels {
				m.fits[label] = fits
			}
			for side := range m.languages {
				if fits[side] == want && places[side] < 0 && places[1-side] != i {
					places[side] = i
				}
			}
		}
	}
	return places
}

// textWords may stand beside the name of a column, as in text_de and "Source sentence".
const textWords = `text|sent(?:ence)?|seg(?:ment)?|string`

var textAffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^ *(?:(?:` + textWords + `)[ _.-]+\(?([\pL_-]+)\)?|([\pL_-]+)[ _.-]+(?:` + textWords + `)) *$`)
})

// placeNames is place for the names of columns and fields, which may also say source and target.
func (m *matcher) placeNames(names []string) (places [2]int, whole, partly bool) {
	if places, whole, partly = m.placeBare(names); whole {
		return places, whole, partly
	}
	bare := make([]string, len(names))
	for i, name := range names {
		bare[i] = textAffix().ReplaceAllString(name, "$1$2")
	}
	return m.placeBare(bare)
}

func (m *matcher) placeBare(names []string) (places [2]int, whole, partly bool) {
	places = m.place(names)
	for _, roles := range [][2]string{{"source", "target"}, {"src", "tgt"}, {"src", "trg"}} {
		if partly = partly || max(places[0], places[1]) >= 0; m.whole(places) {
			break
		}
		places = [2]int{indexFold(names, roles[0]), indexFold(names, roles[1])}
	}
	return places, m.whole(places), partly
}

func (m *matcher) whole(places [2]int) bool { return min(places[0], places[len(m.languages)-1]) >= 0 }

func indexFold(names []string, name string) int {
	for i := range names {
		if strings.EqualFold(strings.TrimSpace(names[i]), name) {
			return i
		}
	}
	return -1
}
