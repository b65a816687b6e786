// Package scaffold writes a new plugin: a working component with its test, and a copy of the SDK or the
// Python kit, so that it needs no clone of Tandem.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem"
	"github.com/tandem-mt/tandem/core/protocol"
)

// The languages of a project.
const (
	Go     = "go"
	Python = "python"
)

const (
	module    = "github.com/tandem-mt/tandem"
	templates = "plugins/scaffold/templates/"
	sdkFolder = "tandem-sdk"
	// placeholder is the name of the component in every template.
	placeholder = "my-component"
)

var (
	validName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*([-_][a-zA-Z0-9]+)*$`)
	// sdkModule matches the lines of go.mod and go.sum that are about a module that the SDK needs.
	sdkModule = regexp.MustCompile(`^\s*(github.com/(hashicorp/|agnivade/|edsrzf/|fatih/color|golang/protobuf|mattn/go-(colorable|isatty)|oklog/run)|golang.org/x/(net|sys|text) |google.golang.org/)`)
)

// Project is a plugin with one component.
type Project struct {
	Kind     protocol.Kind
	Name     string
	Language string
	Dir      string
}

// Check refuses a project that cannot be written.
func (p Project) Check() error {
	entries, err := os.ReadDir(p.Dir)
	switch {
	case !slices.Contains(protocol.Kinds(), p.Kind):
		return fmt.Errorf("unknown kind %q: want loss, filter, noise, metric or engine", p.Kind)
	case p.Language != Go && p.Language != Python:
		return fmt.Errorf("unknown language %q: want go or python", p.Language)
	case !validName.MatchString(p.Name) || len(p.Name) > 64:
		return fmt.Errorf("the name %q must start with a letter, and have up to 64 letters and digits with single - or _ between them", p.Name)
	case len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s exists, and is not an empty folder", p.Dir)
	}
	return nil
}

// Write creates the project's folder.
func (p Project) Write() error {
	w := &writer{dir: p.Dir}
	named := strings.NewReplacer(placeholder, p.Name, "from my_"+string(p.Kind)+" import", "from plugin import")
	if p.Language == Go {
		for _, name := range []string{"main.go", "main_test.go"} {
			w.write(name, named.Replace(w.read(templates+string(p.Kind)+"/"+name)))
		}
		requirements := goRequirements(w.read("go.mod"))
		w.write("go.mod", fmt.Sprintf("module %s\n\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s\n", p.program(), requirements, module, sdkFolder))
		w.write("go.sum", matching(w.read("go.sum"), sdkModule))
		w.write(sdkFolder+"/go.mod", fmt.Sprintf("module %s\n\n%s", module, requirements))
		w.write(sdkFolder+"/LICENSE", w.read("LICENSE"))
		w.copy("core/protocol", sdkFolder+"/core/protocol")
		w.copy("plugins/sdk", sdkFolder+"/plugins/sdk")
	} else {
		w.write("plugin.py", named.Replace(w.read(templates+"python/my_"+string(p.Kind)+".py")))
		w.write("test_plugin.py", named.Replace(w.read(templates+"python/test_my_"+string(p.Kind)+".py")))
		w.write("requirements.txt", w.read("plugins/python/requirements.txt"))
		w.write("tandem_plugin/LICENSE", w.read("LICENSE"))
		w.copy("plugins/python/tandem_plugin", "tandem_plugin")
	}
	w.write("README.md", fmt.Sprintf("# %s\n\nA %s for Tandem. In this folder:\n\n```sh\n%s```\n\nIn a config beside this folder:\n\n```toml\n%s```\n",
		p.Name, p.Kind, p.Commands(), p.Config(filepath.Base(p.Dir))))
	return w.err
}

// program is the name of a Go project's module and binary, by which it is found when installed.
func (p Project) program() string { return "tandem-plugin-" + p.Name }

// Commands returns the lines that build, test and check the project, in its folder.
func (p Project) Commands() string {
	if p.Language == Go {
		return fmt.Sprintf("go test && go build\ntandem plugin check ./%s\n", p.program())
	}
	return "python3 -m pip install -r requirements.txt\npython3 -m unittest\ntandem plugin check python3 plugin.py\n"
}

// Config returns the lines with which a config uses the project, if that lies in dir.
func (p Project) Config(dir string) string {
	dir = filepath.ToSlash(dir)
	command := fmt.Sprintf("%q", path.Join(dir, p.program()))
	if p.Language == Python {
		command = fmt.Sprintf(`"python3", %q`, path.Join(dir, "plugin.py"))
	} else if dir == "." {
		command = fmt.Sprintf("%q", "./"+p.program())
	}
	use := map[protocol.Kind]string{
		protocol.Loss:   "[system.mine]\nengine = \"nmt\"\ntrain = \"train\"\nloss = { kind = %q }",
		protocol.Filter: "[data.filtered]\nfrom = \"train\"\nfilter = { kind = %q }",
		protocol.Noise:  "[data.noisy]\nfrom = \"train\"\nnoise = { kind = %q }",
		protocol.Metric: "[evaluate]\ntest = [\"test\"]\nmetrics = [\"bleu\", %q]",
		protocol.Engine: "[system.mine]\nengine = %q\ntrain = \"train\"",
	}[p.Kind]
	return fmt.Sprintf("[plugin.%s]\ncommand = [%s]\n\n"+use+"\n", p.Name, command, p.Name)
}

// goRequirements returns the Go version and the modules that the SDK needs, from Tandem's go.mod.
func goRequirements(goMod string) string {
	modules := strings.ReplaceAll(matching(goMod, sdkModule), " // indirect", "")
	return fmt.Sprintf("%s\nrequire (\n%s)\n", matching(goMod, regexp.MustCompile(`^go `)), modules)
}

func matching(text string, pattern *regexp.Regexp) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return !pattern.MatchString(line) }), "")
}

// writer copies from [tandem.Sources] to a folder, and keeps its first error.
type writer struct {
	dir string
	err error
}

func (w *writer) read(name string) string {
	data, err := tandem.Sources.ReadFile(name)
	w.err = errors.Join(w.err, err)
	return string(data)
}

func (w *writer) write(name, content string) {
	file := filepath.Join(w.dir, filepath.FromSlash(name))
	if w.err == nil {
		w.err = os.MkdirAll(filepath.Dir(file), 0o777)
	}
	if w.err == nil {
		w.err = os.WriteFile(file, []byte(content), 0o666)
	}
}

// copy writes a tree without its tests.
func (w *writer) copy(from, to string) {
	err := fs.WalkDir(tandem.Sources, from, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			w.write(to+strings.TrimPrefix(name, from), w.read(name))
		}
		return err
	})
	w.err = errors.Join(w.err, err)
}
