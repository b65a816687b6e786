package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/corpus/wmt"
)

// isMarked reports whether a file is named as one in WMT's XML or SGML is.
func isMarked(path string) bool { return format.Of(path) == format.WMT }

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
		path: path, lines: func(emit func([]byte) error) error {
			for _, line := range t.Lines {
				if err := emit([]byte(line)); err != nil {
					return err
				}
			}
			return nil
		}}
}

// markedSide returns a file's text in a language: its source, or all its complete references.
func (b *builder) markedSide(v *config.Variant, key, path, code string, first bool) (texts []*text, _ error) {
	set, err := b.marked(v.Table, key, path)
	if err != nil {
		return nil, err
	}
	side, err := format.Side(set, path, code, first)
	if err != nil {
		return nil, v.Errorf(key, "%v", err)
	}
	for _, t := range side {
		if texts = append(texts, markedText(path, set, t)); t.Role == wmt.Output {
			texts[0].notice = fmt.Sprintf("%s has no reference; a system's output is read as its %s side", path, code)
		}
	}
	return texts, nil
}

// markedFile reads all sides from one file, and then any further references.
func (b *builder) markedFile(v *config.Variant, path string, codes []string) (sides []*text, _ error) {
	for i, code := range codes {
		texts, err := b.markedSide(v, "file", path, code, i < len(codes)-1)
		if err != nil {
			return nil, err
		} else if i > 0 && texts[0].id == sides[0].id {
			return nil, v.Errorf("file", "%s holds one side only; name the source and the reference with files = […]", v.Text("file"))
		}
		sides = append(sides, texts...)
	}
	return sides, nil
}
