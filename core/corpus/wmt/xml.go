package wmt

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// maxTexts is the most translations that a file may hold.
const maxTexts = 1000

type xmlDocument struct {
	ID        string    `xml:"id,attr"`
	OrigLang  string    `xml:"origlang,attr"`
	Domain    string    `xml:"domain,attr"`
	TestSuite *string   `xml:"testsuite,attr"`
	Parts     []xmlPart `xml:",any"`

	lines map[*Text]map[int]string // by segment id
}

// xmlPart is a document's <src>, or one of its <ref> or <hyp>.
type xmlPart struct {
	XMLName    xml.Name
	Language   string       `xml:"lang,attr"`
	Translator string       `xml:"translator,attr"`
	System     string       `xml:"system,attr"`
	InPara     []xmlSegment `xml:"p>seg"`
	Bare       []xmlSegment `xml:"seg"`
}

type xmlSegment struct {
	ID   int    `xml:"id,attr"`
	Text string `xml:",chardata"`
}

func parseXML(text string) (*Set, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is UTF-8 by now
	set := &Set{}
	var documents []*xmlDocument
	for {
		token, err := decoder.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "doc" {
			d := &xmlDocument{}
			if err = decoder.DecodeElement(d, &start); err == nil && d.TestSuite == nil {
				documents, err = append(documents, d), set.index(d)
			}
		}
		if errors.Is(err, io.EOF) {
			set.align(documents)
			return set, nil
		} else if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, lineError{fault.Line, "invalid XML: " + fault.Msg}
		} else if err != nil {
			line, _ := decoder.InputPos()
			return nil, lineError{line, err.Error()}
		}
	}
}

// index sorts a document's segments by their texts, and adds those texts that are new.
func (s *Set) index(d *xmlDocument) error {
	d.lines = map[*Text]map[int]string{}
	for _, part := range d.Parts {
		role := Role(part.XMLName.Local)
		name, known := map[Role]string{Source: "", Reference: part.Translator, Output: part.System}[role]
		if !known {
			continue
		}
		i := slices.IndexFunc(s.Texts, func(t *Text) bool { return t.Role == role && t.Name == name })
		if i < 0 {
			i, s.Texts = len(s.Texts), append(s.Texts, &Text{Role: role, Name: name, Language: part.Language})
		}
		t := s.Texts[i]
		if i > maxTexts {
			return fmt.Errorf("the file has more than %d translations", maxTexts)
		}
		if role != Output && part.Language != t.Language {
			return fmt.Errorf("document %q has a <%s> in %q, and an earlier one is in %q", d.ID, role, part.Language, t.Language)
		} else if d.lines[t] == nil {
			d.lines[t] = map[int]string{}
		}
		for _, segment := range slices.Concat(part.InPara, part.Bare) {
			if _, repeated := d.lines[t][segment.ID]; repeated {
				return fmt.Errorf("document %q has segment %d twice in a <%s>", d.ID, segment.ID, role)
			}
			d.lines[t][segment.ID] = segment.Text
		}
	}
	d.Parts = nil
	return nil
}

// align gives each text a line for each segment. If there are references, segments without any are left out.
func (s *Set) align(documents []*xmlDocument) {
	references := s.All(Reference)
	for _, d := range documents {
		ids := map[int]bool{}
		for _, lines := range d.lines {
			for id := range lines {
				ids[id] = true
			}
		}
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			if len(references) > 0 && !slices.ContainsFunc(references, func(t *Text) bool { return d.lines[t][id] != "" }) {
				continue
			}
			s.Documents = append(s.Documents, Document{ID: d.ID, OriginalLanguage: d.OrigLang, Domain: d.Domain})
			for _, t := range s.Texts {
				line, present := d.lines[t][id]
				if t.Lines = append(t.Lines, clean(line)); !present {
					t.Missing++
				}
			}
		}
	}
}
