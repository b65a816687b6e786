package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/corpus/wmt"
)

// isMarked reports whether a file is named as one in WMT's XML or SGML is.
func isMarked(path string) bool {
	return slices.Contains([]string{"xml", "sgm", "sgml"}, corpus.Ext(path))
}

// marked reads such a file, once. It is read while planning, as it tells how many texts there are.
func (b *builder) marked(table config.Table, key, path string) (set *wmt.Set, err error) {
	if set = b.markedSets[path]; set != nil {
		return set, nil
	} else if _, err := found(table, key, path); err != nil {
		return nil, err
	} else if set, err = wmt.Read(path); err != nil {
		return nil, blamer(table, key)(err)
	}
	b.markedSets[path] = set
	return set, nil
}

func markedText(path string, set *wmt.Set, t *wmt.Text) *text {
	return &text{id: fmt.Sprint("marked ", slices.Index(set.Texts, t), path), name: fmt.Sprintf("the %s of %s", strings.TrimSpace(string(t.Role)+" "+t.Name), path),
		lines: func(emit func([]byte) error) error {
			for _, line := range t.Lines {
				if err := emit([]byte(line)); err != nil {
					return err
				}
			}
			return nil
		}}
}

// markedSide returns a file's text in a language: its source, or all its complete references.
// SGML's word for a language is not to be trusted, so the place in the corpus decides.
func (b *builder) markedSide(v *config.Variant, key, path, code string, first bool) (texts []*text, _ error) {
	set, err := b.marked(v.Table, key, path)
	if err != nil {
		return nil, err
	}
	roles := []wmt.Role{wmt.Reference, wmt.Source}
	if first {
		slices.Reverse(roles)
	}
	base := func(code string) string {
		return strings.ToLower(strings.Split(strings.ReplaceAll(code, "_", "-"), "-")[0])
	}
	var others []string
	for _, role := range roles {
		for _, t := range set.All(role) {
			if t.Missing == 0 && (t.Language == "" || base(t.Language) == base(code)) {
				texts = append(texts, markedText(path, set, t))
			}
			others = append(others, fmt.Sprintf("a <%s> in %s with %d of %d segments", role, t.Language, len(t.Lines)-t.Missing, len(t.Lines)))
		}
		if first && texts != nil {
			return texts[:1], nil
		} else if texts != nil {
			return texts, nil
		}
	}
	return nil, v.Errorf(key, "%s", strings.Join(append([]string{fmt.Sprintf("%s has no complete source or reference in %s", path, code)}, others...), "; it has "))
}
