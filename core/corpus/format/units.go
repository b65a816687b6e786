package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// units gathers the labelled texts of one entry of a file at a time, and emits those in the wanted languages.
type units struct {
	*matcher
	emit          Emit
	labels, texts []string
	sides         [][]byte
	kept, skipped int
}

func newUnits(languages []string, emit Emit) *units {
	return &units{matcher: newMatcher(languages), emit: emit, sides: make([][]byte, len(languages))}
}

func (u *units) add(label, text string) {
	u.labels, u.texts = append(u.labels, label), append(u.texts, text)
}

// end emits the texts at the given places, or counts the entry as skipped if one is missing.
func (u *units) end(places [2]int) error {
	texts := u.texts
	if u.labels, u.texts = u.labels[:0], u.texts[:0]; !u.whole(places) {
		u.skipped++
		return nil
	}
	for i := range u.sides {
		u.sides[i] = append(u.sides[i][:0], oneLine(texts[places[i]])...)
	}
	u.kept++
	return u.emit(u.sides)
}

// hint names the labels that the file has.
func (u *units) hint(kind string) string {
	const most = 20
	labels := slices.Sorted(maps.Keys(u.fits))
	switch list := strings.Join(labels[:min(len(labels), most)], ", "); {
	case list == "":
		return ""
	case kind == JSONL:
		return fmt.Sprintf("; its fields are %.400s, from which columns picks", list)
	default:
		return fmt.Sprintf("; it has text in %.400s", list)
	}
}
