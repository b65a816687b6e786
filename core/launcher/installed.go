package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

const (
	// Prefix starts the file name of an installed plugin.
	Prefix = "tandem-plugin-"
	// FolderVariable names the environment variable that lists the plugin folders, as PATH does.
	FolderVariable = "TANDEM_PLUGINS"

	// surveyTimeout is how long a plugin that may be of no use gets to describe itself.
	surveyTimeout = 30 * time.Second
	// rivalTimeout is how long the others get once one has the component that is wanted.
	rivalTimeout = time.Second
)

// folders returns the plugin folders, then those of PATH. A relative one would depend on the working
// directory, and is passed over.
func folders() []string {
	dirs := filepath.SplitList(os.Getenv(FolderVariable))
	if config, err := os.UserConfigDir(); err == nil && len(dirs) == 0 {
		dirs = []string{filepath.Join(config, "tandem", "plugins")}
	}
	dirs = append(dirs, filepath.SplitList(os.Getenv("PATH"))...)
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// Installed lists the programs named tandem-plugin-NAME in the plugin folders and on PATH, by NAME.
// The first of each name counts. It starts none of them.
func Installed() (specs []Spec) {
	for _, dir := range folders() {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, isPlugin := strings.CutPrefix(entry.Name(), Prefix)
			if !isPlugin {
				continue
			}
			if ext := filepath.Ext(name); runtime.GOOS == "windows" || ext == ".py" {
				name = strings.TrimSuffix(name, ext)
			}
			program, err := exec.LookPath(filepath.Join(dir, entry.Name()))
			if err == nil && name != "" && !slices.ContainsFunc(specs, func(s Spec) bool { return s.Name == name }) {
				specs = append(specs, Spec{Name: name, Command: []string{program}, Dir: dir})
			}
		}
	}
	slices.SortFunc(specs, func(a, b Spec) int { return strings.Compare(a.Name, b.Name) })
	return specs
}

// Find returns the installed plugin of a name.
func Find(name string) (Spec, bool) {
	specs := Installed()
	if i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name }); i >= 0 {
		return specs[i], true
	}
	return Spec{}, false
}

// Description is what a plugin says of itself, or why it says nothing.
type Description struct {
	Plugin     *Plugin
	Components []protocol.Component
	Err        error
}

func describe(ctx context.Context, spec Spec) (d Description) {
	if d.Plugin, d.Err = Open(spec); d.Err != nil {
		return d
	}
	process, err := d.Plugin.Start(ctx)
	if err == nil {
		defer process.Close()
		d.Components, err = process.Describe(ctx)
	}
	if d.Err = err; errors.Is(err, context.DeadlineExceeded) {
		d.Err = fmt.Errorf("plugin %s did not answer within %v", spec.Name, surveyTimeout)
	}
	return d
}

func (d Description) has(kind protocol.Kind, name string) bool {
	return slices.ContainsFunc(d.Components, func(c protocol.Component) bool { return c.Kind == kind && c.Name == name })
}

// Survey asks plugins for their components, all at once.
func Survey(ctx context.Context, specs []Spec) []Description {
	return survey(ctx, specs, func(Description) bool { return false })
}

// survey ends soon after a description is enough.
func survey(ctx context.Context, specs []Spec, enough func(Description) bool) []Description {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	descriptions := make([]Description, len(specs))
	var all sync.WaitGroup
	for i, spec := range specs {
		all.Go(func() {
			if descriptions[i] = describe(ctx, spec); enough(descriptions[i]) {
				time.AfterFunc(rivalTimeout, cancel)
			}
		})
	}
	all.Wait()
	return descriptions
}

// Provider returns the installed plugin that has a component. It starts the plugin of the component's own
// name, and the others only if that does not have it. If none has, the plugin is nil, and the error is nil or
// tells of those that could not be asked.
func Provider(ctx context.Context, kind protocol.Kind, name string) (*Plugin, error) {
	specs := Installed()
	var faults []error
	if i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name }); i >= 0 {
		d := describe(ctx, specs[i])
		if d.has(kind, name) {
			return d.Plugin, nil
		}
		specs, faults = slices.Delete(specs, i, i+1), []error{d.Err}
	}
	var found *Plugin
	for _, d := range survey(ctx, specs, func(d Description) bool { return d.has(kind, name) }) {
		if faults = append(faults, d.Err); !d.has(kind, name) {
			continue
		} else if found != nil {
			return nil, fmt.Errorf("both %s and %s have it: name the one to use in a [plugin.NAME] table, or with --plugin",
				found.Program.Command[0], d.Plugin.Program.Command[0])
		}
		found = d.Plugin
	}
	if found != nil {
		return found, nil
	}
	return nil, errors.Join(faults...)
}
