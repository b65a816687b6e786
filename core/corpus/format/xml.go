package format

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tandem-mt/tandem/core/corpus"
)

// maxDepth bounds the nesting of XML elements.
const maxDepth = 256

// document is an XML file that is read element by element. The decoder knows the five predefined
// entities alone, and never opens a DTD or anything else that a file points to.
type document struct {
	in      *stream
	decoder *xml.Decoder
	depth   int
}

// readXML passes the root element, which must have the given name, to read.
func readXML(lines *corpus.Reader, root string, read func(*document, xml.StartElement) error) error {
	d := &document{in: &stream{lines: lines}}
	d.decoder = xml.NewDecoder(d.in)
	d.decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is UTF-8 by now
	found := false
	err := d.children(func(e xml.StartElement) error {
		if found = true; e.Name.Local != root {
			return d.fault(fmt.Errorf("want <%s> as the outermost element, not <%.40s>", root, e.Name.Local))
		}
		return read(d, e)
	})
	if err == nil && !found {
		return fmt.Errorf("%s has no <%s> element", lines.Name(), root)
	}
	return err
}

func (d *document) fault(err error) error {
	line, _ := d.decoder.InputPos()
	return fault(d.in.lines, line, err)
}

// content reads the rest of the open element. It passes its text to text, unless that is nil, and its
// children to child. What child leaves unread of one is skipped.
func (d *document) content(text *strings.Builder, child func(xml.StartElement) error) error {
	for depth := d.depth; d.depth >= depth; {
		token, err := d.decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); err != nil && d.in.lines.Err() != nil || errors.Is(err, io.EOF) {
			return d.in.lines.Err()
		} else if ok {
			return fault(d.in.lines, syntax.Line, fmt.Errorf("invalid XML: %.200s", syntax.Msg))
		} else if err != nil {
			return d.fault(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if d.depth++; d.depth > maxDepth {
				return d.fault(fmt.Errorf("elements are nested more than %d deep", maxDepth))
			} else if d.depth == depth+1 {
				err = child(token)
			}
		case xml.EndElement:
			d.depth--
		case xml.CharData:
			if text != nil && d.depth == depth {
				text.Write(token)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *document) children(child func(xml.StartElement) error) error { return d.content(nil, child) }

// segment returns the text of the open element. Elements that mark text, such as <hi>, give that
// text. Those that stand for the codes of the original document, such as <bpt>, are dropped.
func (d *document) segment() (string, error) {
	var text strings.Builder
	var inline func(xml.StartElement) error
	inline = func(e xml.StartElement) error {
		switch e.Name.Local {
		case "cp": // a character that XML cannot hold
			if code, err := strconv.ParseInt(attribute(e, "hex"), 16, 32); err == nil && code > 0 {
				text.WriteRune(rune(code))
			}
		case "bpt", "ept", "it", "ph", "ut", "x":
			if attribute(e, "type") == "lb" || attribute(e, "ctype") == "lb" || attribute(e, "subType") == "xlf:lb" {
				text.WriteByte('\n')
			}
		default:
			return d.content(&text, inline)
		}
		return nil
	}
	err := d.content(&text, inline)
	return strings.Trim(text.String(), " \t\r\n"), err
}

// attribute returns the value of an attribute in any namespace, so that "lang" finds xml:lang too.
func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
