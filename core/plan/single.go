package plan

import (
	"errors"
	"fmt"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus/format"
	"github.com/tandem-mt/tandem/core/store"
)

// single reads file = "…", which holds every side of a corpus.
func (b *builder) single(v *config.Variant, codes []string) ([]*text, error) {
	file := format.File{Path: b.config.Resolve(v.Text("file")), Languages: codes, Format: v.Text("format")}
	if header, set := v.Get("header").(bool); set {
		file.Header = &header
	}
	if v.Has("columns") {
		file.Columns = []string{}
	}
	for _, column := range v.List("columns") {
		file.Columns = append(file.Columns, config.Format(column))
	}
	if misfit, ok := errors.AsType[*format.LayoutError](file.Check()); ok && v.Has(misfit.Key) {
		return nil, v.Errorf(misfit.Key, "%v", misfit)
	} else if ok {
		return nil, v.Errorf("file", "%v", misfit)
	} else if file.Kind() == format.WMT {
		return b.markedFile(v, file.Path, codes)
	}
	whole, err := found(v.Table, "file", file.Path)
	if err != nil {
		return nil, err
	}
	file.Path = whole.path
	sides := make([]*text, len(codes))
	for i, code := range codes {
		t := &text{id: fmt.Sprint("side ", i, store.Hash(file)), name: fmt.Sprintf("the %s side of %s", code, whole.name), path: whole.path}
		t.lines = func(emit func([]byte) error) error {
			skipped, err := file.Read(func(sides [][]byte) error { return emit(sides[i]) })
			if i == 0 && skipped > 0 {
				t.notice = fmt.Sprintf("%s: left out %d entries that lack a language or a translation", whole.name, skipped)
			}
			return err
		}
		sides[i] = t
	}
	return sides, nil
}
