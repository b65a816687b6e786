package wmt

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// sgml scans mteval's format, which is often not well formed: segments hold a bare & or <, and
// tags repeat attributes.
type sgml struct {
	tag, segmentEnd, attribute *regexp.Regexp

	set       Set
	role      Role
	setLabel  string // tells this <…set> from the others of the file
	sets      int
	document  Document
	current   *Text               // of the document
	labels    map[string][]string // for each document's id, the sets and systems that have had it
	documents map[*Text][]string  // the id of each line's document
}

func parseSGML(text string, unescape bool) (*Set, error) {
	p := &sgml{labels: map[string][]string{}, documents: map[*Text][]string{},
		tag:        regexp.MustCompile(`(?i)<!--(?s:.*?)(?:-->|$)|<(/?(?:srcset|refset|tstset|seg)|doc)\b([^<>]*?)(/?)>`),
		segmentEnd: regexp.MustCompile(`(?i)</seg\s*>|<seg[\s\pZ]+id\b`),
		attribute:  regexp.MustCompile(`(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)}
	rest := text
	fail := func(reason string) (*Set, error) {
		return nil, lineError{1 + strings.Count(text[:len(text)-len(rest)], "\n"), reason}
	}
	for at := p.tag.FindStringSubmatchIndex(rest); at != nil; at = p.tag.FindStringSubmatchIndex(rest) {
		group := func(i int) string { return rest[max(at[2*i], 0):max(at[2*i+1], 0)] }
		name, attributes, empty := strings.ToLower(group(1)), group(2), group(3) != ""
		rest = rest[at[1]:]
		switch name {
		case "srcset", "refset", "tstset":
			p.sets++
			p.role, p.setLabel, p.current = map[string]Role{"srcset": Source, "refset": Reference, "tstset": Output}[name], fmt.Sprint(p.sets), nil
		case "/srcset", "/refset", "/tstset":
			p.role, p.current = "", nil
		case "doc":
			if p.role == "" {
				return fail("a <doc> lies outside the set")
			} else if len(p.set.Texts) > maxTexts {
				return fail(fmt.Sprintf("the file has more than %d translations", maxTexts))
			}
			p.startDocument(p.attributes(attributes))
		case "/seg":
			return fail("a </seg> has no <seg>")
		case "seg":
			var segment string
			if end := p.segmentEnd.FindStringIndex(rest); p.current == nil {
				return fail("a <seg> lies outside any <doc>")
			} else if !empty && (end == nil || rest[end[0]+1] != '/') {
				return fail("the <seg> is not closed")
			} else if !empty {
				segment, rest = rest[:end[0]], rest[end[1]:]
			}
			if unescape {
				segment = html.UnescapeString(segment)
			}
			p.addSegment(clean(segment))
		}
	}
	if p.role != "" {
		return nil, errors.New("the file is cut short: its set is not closed")
	}
	for _, t := range p.set.Texts {
		if first := p.set.Texts[0]; !slices.Equal(p.documents[t], p.documents[first]) {
			return nil, fmt.Errorf("the texts of %q and %q differ in their documents or segments", first.Name, t.Name)
		}
	}
	return &p.set, nil
}

// attributes reads those of a tag. The first of two with one name counts.
func (p *sgml) attributes(text string) map[string]string {
	values := map[string]string{}
	for _, match := range p.attribute.FindAllStringSubmatch(text, -1) {
		name := strings.ToLower(match[1])
		values[name] = cmp.Or(values[name], match[2], match[3], match[4])
	}
	return values
}

// startDocument finds the text that a document belongs to: the next one, each time that its id
// comes again in another set or from another system.
func (p *sgml) startDocument(attributes map[string]string) {
	p.document = Document{ID: attributes["docid"], Genre: attributes["genre"], OriginalLanguage: attributes["origlang"]}
	label := p.setLabel + " " + attributes["sysid"]
	i := slices.Index(p.labels[p.document.ID], label)
	if i < 0 {
		i, p.labels[p.document.ID] = len(p.labels[p.document.ID]), append(p.labels[p.document.ID], label)
	}
	if i == len(p.set.Texts) {
		p.set.Texts = append(p.set.Texts, &Text{Role: p.role, Name: attributes["sysid"]})
	}
	p.current = p.set.Texts[i]
}

func (p *sgml) addSegment(line string) {
	p.current.Lines = append(p.current.Lines, line)
	p.documents[p.current] = append(p.documents[p.current], p.document.ID)
	if p.current == p.set.Texts[0] {
		p.set.Documents = append(p.set.Documents, p.document)
	}
}
