package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

func pages(t *testing.T) []*Page {
	pages, err := Read(os.DirFS(repository))
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestParse(t *testing.T) {
	const source = "# Systems: `[system.NAME]`\n## WMT's XML\n## WMT's XML\n\n| a |\n|---|\n| `x \\| y` [b](c.md#d) |\n\n```toml file=e.toml\nf = 1\n```\n"
	want := &Page{Path: "p.md", Source: source, Anchors: []string{"systems-systemname", "wmts-xml", "wmts-xml-1"},
		Spans: []Text{{"p.md:1", "[system.NAME]"}, {"p.md:7", "x | y"}}, Links: []Text{{"p.md:7", "c.md#d"}},
		Blocks: []Block{{Text: Text{"p.md:9", "f = 1\n"}, Language: "toml", File: "e.toml"}}}
	if got, err := parse("p.md", []byte(source)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if _, err := parse("p.md", []byte("```sh rnu\n```\n")); err == nil {
		t.Error("a misspelt word after the language is accepted")
	}
}

// TestManualLinks also requires that the README leads to every page.
func TestManualLinks(t *testing.T) {
	pages := pages(t)
	anchors, listed := map[string][]string{}, map[string]bool{"README.md": true}
	for _, page := range pages {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages {
		for _, link := range page.Links {
			address, err := url.Parse(link.Content)
			if err != nil {
				t.Errorf("%s: %v", link.Where, err)
				continue
			} else if address.IsAbs() {
				continue
			}
			target := page.Path
			if address.Path != "" {
				target = path.Join(path.Dir(page.Path), address.Path)
			}
			if _, err := fs.Stat(os.DirFS(repository), target); err != nil {
				t.Errorf("%s: %v", link.Where, err)
			} else if address.Fragment != "" && !slices.Contains(anchors[target], address.Fragment) {
				t.Errorf("%s: %s has no heading #%s", link.Where, target, address.Fragment)
			}
			listed[target] = listed[target] || page.Path == "README.md"
		}
	}
	for _, page := range pages {
		if !listed[page.Path] {
			t.Errorf("README.md has no link to %s", page.Path)
		}
	}
}

// TestManualNamesFilesThatExist looks up the sources, scripts and configs that pages name by their paths in the repository.
func TestManualNamesFilesThatExist(t *testing.T) {
	root, file := os.DirFS(repository), regexp.MustCompile(`[\w./-]+/[\w-]+\.(go|py|toml)\b`)
	for _, page := range pages(t) {
		for _, name := range file.FindAllString(page.Source, -1) {
			top, _, _ := strings.Cut(name, "/")
			if _, err := fs.Stat(root, top); err != nil {
				continue
			} else if _, err := fs.Stat(root, path.Clean(name)); err != nil {
				t.Errorf("%s: %v", page.Path, err)
			}
		}
	}
}
