// Package layering holds the rules for which part of Tandem may import which.
package layering

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tandem-mt/tandem/"

// layers ranks the top folders. Another folder may be imported only from a higher rank.
var layers = map[string]int{
	"bench": 6, "cmd": 5, "plugins": 4, "filter": 3, "smt": 2, "nmt": 2, "lm": 1, "align": 1, "eval": 1, "core": 0, "internal": -1,
}

// ground lists the packages of core that libraries may use. The others are the host and its protocol.
var ground = []string{
	"core/corpus", "core/datasets", "core/download", "core/langid", "core/lattice", "core/parallel", "core/progress",
	"core/selection", "core/stem", "core/subword", "core/synthetic", "core/tempfile", "core/text",
}

func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// violation returns the rule that an import breaks, if any. Tandem's own packages are named from the module's root.
func violation(from, to string, own bool) string {
	top, _, _ := strings.Cut(from, "/")
	toTop, _, _ := strings.Cut(to, "/")
	switch {
	case !own && within(to, "gorgonia.org") && within(from, "core", "plugins/sdk"):
		return "neither core nor the SDK imports Gorgonia"
	case !own:
		return ""
	case within(from, "plugins/sdk", "core/protocol") && !within(to, "core/protocol"):
		return "the SDK imports the protocol alone"
	case top != toTop && layers[top] <= layers[toTop]:
		return "imports point down"
	case toTop == "core" && !within(to, ground...) && within(from, append([]string{"filter", "smt", "nmt", "lm", "align", "eval"}, ground...)...):
		return "libraries import only the ground packages of core"
	}
	return ""
}

func TestRules(t *testing.T) {
	for _, pair := range [][2]string{
		{"core/plan", "smt"}, {"core/report", "eval"}, {"core/plan", "plugins/sdk"}, {"smt", "nmt"}, {"lm", "eval"},
		{"nmt/cpu", "core/store"}, {"smt", "core/protocol"}, {"core/text", "core/config"},
		{"plugins/sdk", "core/corpus"}, {"core/protocol/rpc", "core/manifest"}, {"plugins/sdk", "gorgonia.org/tensor"},
	} {
		if violation(pair[0], pair[1], !strings.Contains(pair[1], ".")) == "" {
			t.Errorf("%s would be allowed to import %s", pair[0], pair[1])
		}
	}
}

// TestImports reads every file but tests, whatever its build tags.
func TestImports(t *testing.T) {
	root := os.DirFS("../..")
	imports := 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			to, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if rule := violation(path.Dir(name), to, own); rule != "" {
				t.Errorf("%s imports %s: %s", name, to, rule)
			}
			imports++
		}
		return nil
	})
	if err != nil || imports < 100 {
		t.Errorf("read %d imports: %v", imports, err)
	}
}
