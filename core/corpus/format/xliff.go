package format

import (
	"cmp"
	"encoding/xml"
)

// scope is what an element of XLIFF inherits from those around it.
type scope struct {
	source, target string // languages
	frozen         bool   // translate="no"
}

// readXLIFF reads versions 1.2, whose pairs are <trans-unit>s, and 2.x, whose pairs are <segment>s.
func (u *units) readXLIFF(d *document, root xml.StartElement) error {
	return u.xliffElement(d, root, scope{})
}

func (u *units) xliffElement(d *document, e xml.StartElement, s scope) error {
	d.in.unit = 0
	s.source = cmp.Or(attribute(e, "source-language"), attribute(e, "srcLang"), s.source)
	s.target = cmp.Or(attribute(e, "target-language"), attribute(e, "trgLang"), s.target)
	if translate := attribute(e, "translate"); translate != "" {
		s.frozen = translate == "no"
	}
	switch e.Name.Local {
	case "xliff", "file", "body", "group", "unit":
		return d.children(func(child xml.StartElement) error { return u.xliffElement(d, child, s) })
	case "trans-unit", "segment":
		return u.xliffPair(d, e, s)
	}
	return nil // notes, suggestions and skeletons
}

func (u *units) xliffPair(d *document, pair xml.StartElement, s scope) error {
	var source, target string
	state := attribute(pair, "state")
	err := d.children(func(e xml.StartElement) (err error) {
		switch e.Name.Local {
		case "source":
			s.source = cmp.Or(attribute(e, "lang"), s.source)
			source, err = d.segment()
		case "target":
			s.target, state = cmp.Or(attribute(e, "lang"), s.target), cmp.Or(attribute(e, "state"), state)
			target, err = d.segment()
		}
		return err
	})
	if err != nil {
		return err
	}
	if source != "" && !s.frozen {
		u.add(s.source, source)
	}
	// Tools fill an untranslated target with its source.
	waiting := state == "new" || state == "needs-translation" || state == "initial"
	if target != "" && !s.frozen && (!waiting || target != source) {
		if places := u.place(u.labels); s.target == "" && len(u.languages) == 2 && places[0] != places[1] {
			s.target = u.languages[places[0]+1] // the file leaves it open: it is the one that the source is not in
		}
		u.add(s.target, target)
	}
	return u.end(u.place(u.labels))
}
