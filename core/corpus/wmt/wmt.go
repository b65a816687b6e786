// Package wmt reads the marked-up test sets of evaluation campaigns: WMT's XML, used since 2021,
// and the older SGML of NIST's mteval, which IWSLT writes as XML. Files may be compressed.
package wmt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tandem-mt/tandem/core/corpus"
)

// MaxBytes is the largest file that is read, after decompression.
const MaxBytes = 1 << 30

// Role is the part that a text plays in a test set.
type Role string

// The roles.
const (
	Source    Role = "src"
	Reference Role = "ref"
	Output    Role = "hyp"
)

// Set is a file's texts, each with a line for each segment.
type Set struct {
	Texts     []*Text    // in the order of their first segments
	Documents []Document // of each segment
}

// Text is a source, or one translation of it.
type Text struct {
	Role     Role
	Name     string   // of the translator or the system, if it is given
	Language string   // as the file writes it; only WMT's XML has it
	Lines    []string // trimmed, with one space for each run of white space
	Missing  int      // the segments that the text lacks, whose lines are empty
}

// Document holds the attributes of a document.
type Document struct{ ID, Genre, OriginalLanguage, Domain string }

// All returns the texts that have a role.
func (s *Set) All(role Role) []*Text {
	return slices.DeleteFunc(slices.Clone(s.Texts), func(t *Text) bool { return t.Role != role })
}

// Read reads a file of either kind. Entities, such as &amp;, are decoded in XML and are text in SGML.
func Read(path string) (*Set, error) { return read(path, true) }

// ReadVerbatim is like [Read], but leaves the entities of mteval's XML as they are, as sacreBLEU does.
func ReadVerbatim(path string) (*Set, error) { return read(path, false) }

func read(path string, unescape bool) (*Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readAll(file, path)
	if err != nil {
		return nil, err
	}
	set, err := parse(text, unescape)
	if fault, ok := errors.AsType[lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", path, fault.line, fault.reason)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

func readAll(in io.Reader, name string) (string, error) {
	lines, err := corpus.NewReader(in, name)
	if err != nil {
		return "", err
	}
	defer lines.Close()
	var text strings.Builder
	for lines.Scan() {
		if text.Len()+len(lines.Bytes()) > MaxBytes {
			return "", fmt.Errorf("%s is larger than the limit of %d GiB", name, MaxBytes>>30)
		}
		text.Write(lines.Bytes())
		text.WriteByte('\n')
	}
	return text.String(), lines.Err()
}

type lineError struct {
	line   int
	reason string
}

func (e lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.reason) }

func parse(text string, unescape bool) (set *Set, err error) {
	switch root := regexp.MustCompile(`(?i)<(dataset|srcset|refset|tstset)[\s>]`).FindStringSubmatch(text); {
	case root == nil:
		return nil, errors.New("not a test set in WMT's XML or SGML: it has no <dataset>, <srcset>, <refset> or <tstset>")
	case root[1] == "dataset":
		set, err = parseXML(text)
	default:
		set, err = parseSGML(text, unescape && strings.HasPrefix(strings.TrimSpace(text), "<?xml"))
	}
	if err == nil && len(set.Documents) == 0 {
		return nil, errors.New("the file has no segments")
	}
	return set, err
}

// clean collapses white space as Python knows it, so that lines equal sacreBLEU's.
func clean(segment string) string {
	return strings.Join(strings.FieldsFunc(segment, func(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }), " ")
}
