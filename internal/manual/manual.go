// Package manual reads README.md and the pages under docs/, for the tests that hold them to the product.
// Those of links and Go examples are here, and those of configs and commands in cmd/tandem.
//
// The words after a code block's language, which are not rendered, say what a reader does with the block:
// "toml file=NAME" is added to that file, and "sh run" is run. The tests do the same, in the order of the page.
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is a Markdown file.
type Page struct {
	Path    string // from the root of the repository
	Source  string
	Blocks  []Block
	Spans   []Text   // of code within a line
	Links   []Text   // the destinations of links and images
	Anchors []string // of the headings, as GitHub makes them
}

// Text is a part of a page.
type Text struct {
	Where   string // PATH:LINE
	Content string
}

// Block is a fenced block of code.
type Block struct {
	Text
	Language string
	File     string // the file that a reader adds it to
	Run      bool
}

// Read returns the pages of the repository in root.
func Read(root fs.FS) ([]*Page, error) {
	paths, err := fs.Glob(root, "docs/*.md")
	if err != nil {
		return nil, err
	}
	var pages []*Page
	for _, path := range append([]string{"README.md", "CHANGELOG.md"}, paths...) {
		source, err := fs.ReadFile(root, path)
		if err != nil {
			return nil, err
		}
		page, err := parse(path, bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")))
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func parse(path string, source []byte) (*Page, error) {
	page := &Page{Path: path, Source: string(source)}
	at := func(node ast.Node, content string) Text {
		return Text{fmt.Sprintf("%s:%d", path, 1+bytes.Count(source[:max(node.Pos(), 0)], []byte("\n"))), content}
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	return page, ast.Walk(document, func(node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			page.addAnchor(plain(node, source))
		case *ast.Link:
			page.Links = append(page.Links, at(node, string(node.Destination)))
		case *ast.Image:
			page.Links = append(page.Links, at(node, string(node.Destination)))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, at(node, plain(node, source)))
		case *ast.FencedCodeBlock:
			if node.Info != nil {
				err = page.addBlock(at(node, string(node.Lines().Value(source))), strings.Fields(string(node.Info.Value(source))))
			}
		}
		return ast.WalkContinue, err
	})
}

func (p *Page) addBlock(content Text, info []string) error {
	block := Block{Text: content, Language: info[0]}
	for _, word := range info[1:] {
		if name, ok := strings.CutPrefix(word, "file="); ok {
			block.File = name
		} else if block.Run = word == "run"; !block.Run {
			return fmt.Errorf("%s: %q after a block's language is neither run nor file=NAME", block.Where, word)
		}
	}
	p.Blocks = append(p.Blocks, block)
	return nil
}

func (p *Page) addAnchor(heading string) {
	base := Anchor(heading)
	anchor := base
	for n := 1; slices.Contains(p.Anchors, anchor); n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.Anchors = append(p.Anchors, anchor)
}

// Anchor returns the name by which a link reaches a heading.
func Anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// plain returns a node's text without its markup.
func plain(node ast.Node, source []byte) (content string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		content += plain(child, source)
	}
	return content
}
