package format

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus/wmt"
)

// Side returns what a test set, read from path, holds in a language: its source, or all its complete references.
// SGML's word for a language is not to be trusted, so there the place in the corpus decides: a first side
// is one text, and preferably the source. In a file without references, a lone system's output stands in for them.
func Side(set *wmt.Set, path, code string, first bool) (texts []*wmt.Text, _ error) {
	roles := []wmt.Role{wmt.Reference, wmt.Source}
	if len(set.All(wmt.Reference)) == 0 && len(set.All(wmt.Output)) == 1 {
		roles[0] = wmt.Output
	}
	if first {
		slices.Reverse(roles)
	}
	base, _, _ := strings.Cut(strings.ReplaceAll(code, "_", "-"), "-")
	message := []string{fmt.Sprintf("%s has no complete source or reference in %s", path, code)}
	for _, role := range roles {
		for _, t := range set.All(role) {
			if t.Missing == 0 && (t.Language == "" || fitOf(t.Language, base) != unfit) {
				texts = append(texts, t)
			}
			message = append(message, fmt.Sprintf("a <%s> in %s with %d of %d segments", role, t.Language, len(t.Lines)-t.Missing, len(t.Lines)))
		}
		if first && texts != nil {
			return texts[:1], nil
		} else if texts != nil {
			return texts, nil
		}
	}
	return nil, errors.New(strings.Join(message, "; it has "))
}

// readWMT gives the source and the first reference.
func (f File) readWMT(emit Emit) error {
	set, err := wmt.Read(f.Path)
	if err != nil {
		return err
	}
	var texts []*wmt.Text
	for i, code := range f.Languages {
		found, err := Side(set, f.Path, code, i < len(f.Languages)-1)
		if err != nil {
			return err
		} else if slices.Contains(texts, found[0]) {
			return fmt.Errorf("%s holds one side only; give a file for each language", f.Path)
		}
		texts = append(texts, found[0])
	}
	sides := make([][]byte, len(texts))
	for line := range texts[0].Lines {
		for i, t := range texts {
			sides[i] = []byte(t.Lines[line])
		}
		if err := emit(sides); err != nil {
			return err
		}
	}
	return nil
}
