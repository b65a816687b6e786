package manual

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// goFrame declares what the Go examples take for granted.
const goFrame = `package main

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/lm"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/smt"
)

var (
	ctx                       context.Context
	lines, tokens []string
	hypotheses, reference []string
	train, dev                corpus.Parallel
	model                     *smt.Model
)
`

// TestManualGoCompiles type-checks each Go block, as declarations or as a function's body. It may leave names unused.
func TestManualGoCompiles(t *testing.T) {
	files := token.NewFileSet()
	packages := importer.ForCompiler(files, "gc", compiled(t))
	declares, unused := regexp.MustCompile(`(?m)^func `), regexp.MustCompile(`(imported|declared) and not used`)
	for _, page := range pages(t) {
		for _, block := range page.Blocks {
			if block.Language != "go" {
				continue
			}
			code := "//line " + block.Where + "\n\n" + block.Content
			if !declares.MatchString(code) {
				code = "func _() {\n" + code + "}"
			}
			file, err := parser.ParseFile(files, "frame.go", goFrame+code, 0)
			if err != nil {
				t.Error(err)
				continue
			}
			checker := types.Config{Importer: packages, Error: func(err error) {
				if !unused.MatchString(err.Error()) {
					t.Error(err)
				}
			}}
			_, _ = checker.Check("main", files, []*ast.File{file}, nil) // Error has had the errors
		}
	}
}

// compiled has the go command compile the packages that the frame imports.
func compiled(t *testing.T) importer.Lookup {
	list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}\t{{.Export}}")
	for _, quoted := range regexp.MustCompile(`"(.+)"`).FindAllStringSubmatch(goFrame, -1) {
		list.Args = append(list.Args, quoted[1])
	}
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	archives := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, archive, _ := strings.Cut(strings.TrimSpace(line), "\t")
		archives[path] = archive
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(archives[path]) }
}
