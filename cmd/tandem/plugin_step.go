package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/tempfile"
)

// pluginJob is the work that a stand-alone command gives to a metric, a noise or a filter.
type pluginJob struct {
	Languages protocol.Languages
	// Options holds those that the command's own flags set, to which --set adds. A corpus is given by its
	// prefix, and a system by its model folder.
	Options protocol.Values
	// Inputs holds plain files by the protocol's names.
	Inputs  map[string]protocol.Input
	Threads int
	// Corpus, if not nil, readies the corpus that an option names.
	Corpus func(name string) (protocol.Input, error)
}

// run carries out the component's step, and returns the folder of its result, which lasts until close.
func (c *openComponent) run(cmd *cobra.Command, job pluginJob) (dir string, err error) {
	task, err := c.task(cmd, job)
	if err != nil {
		return "", err
	}
	return task.Dir, c.service.Run(cmd.Context(), task, protocol.Monitor{Log: logger(cmd)})
}

// task checks the options and readies the component's step.
func (c *openComponent) task(cmd *cobra.Command, job pluginJob) (none protocol.Task, err error) {
	request := protocol.PlanRequest{Kind: c.Kind, Component: c.Name, Languages: job.Languages,
		Inputs: slices.Sorted(maps.Keys(job.Inputs)), Referents: map[string]protocol.Referent{}}
	set, err := parseSettings(c.Component, nil, c.settings)
	if err != nil {
		return none, usageError{err}
	}
	given := protocol.Values{}
	maps.Copy(given, job.Options)
	maps.Copy(given, set)
	request.Given = slices.Sorted(maps.Keys(given))
	if request.Options, err = c.Resolve(given); err != nil {
		return none, usageError{fmt.Errorf("%s %s: %w", c.Kind, c.Name, err)}
	}
	inputs := maps.Clone(job.Inputs)
	if test, ok := inputs[protocol.Test]; ok {
		request.Referents[protocol.Test] = protocol.Referent{Languages: test.Languages}
	}
	for _, option := range c.Options {
		for name, path := range option.References(request.Options[option.Key]) {
			if inputs[name], request.Referents[name], err = c.reference(option.Type, path, job); err != nil {
				return none, fmt.Errorf("%s: %w", option.Key, err)
			}
		}
	}
	plan, err := c.service.Plan(cmd.Context(), request)
	if _, mistake := errors.AsType[*protocol.OptionError](err); mistake {
		return none, usageError{fmt.Errorf("%s %s: %w", c.Kind, c.Name, err)}
	} else if err != nil {
		return none, err
	}
	step := plan.Steps[0]
	maps.DeleteFunc(inputs, func(name string, _ protocol.Input) bool { return !slices.Contains(step.Inputs, name) })
	if step.Resources.Threads > 0 {
		job.Threads = min(job.Threads, step.Resources.Threads)
	}
	dir, err := c.newDir()
	return protocol.Task{Kind: c.Kind, Component: c.Name, Languages: job.Languages,
		Operation: step.Operation, Options: step.Options, Inputs: inputs, Dir: dir, Threads: job.Threads, MaxThreads: job.Threads}, err
}

// reference opens what an option refers to.
func (c *openComponent) reference(t protocol.Type, path string, job pluginJob) (in protocol.Input, _ protocol.Referent, err error) {
	switch {
	case t == protocol.Corpus && job.Corpus != nil:
		in, err = job.Corpus(path)
		return in, protocol.Referent{Languages: in.Languages}, err
	case t == protocol.System:
		model, err := manifest.Read(path)
		if err == nil {
			in.Path, err = filepath.Abs(path)
		}
		return in, protocol.Referent{Engine: model.Engine, Languages: protocol.Languages{Source: model.Source, Target: model.Target}}, err
	case t == protocol.File:
		lines, err := corpus.ReadLines(path)
		if err == nil {
			in.Path, err = c.writeLines(lines)
		}
		return in, protocol.Referent{}, err
	}
	return in, protocol.Referent{}, fmt.Errorf("this command cannot supply a %s", t)
}

// writeLines saves a text for the plugin, until close.
func (c *openComponent) writeLines(lines []string) (path string, _ error) {
	dir, err := c.newDir()
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "text")
	return path, corpus.WriteLines(path, lines)
}

func (c *openComponent) newDir() (_ string, err error) {
	if c.scratch == "" {
		root, err := filepath.Abs(tempfile.Dir())
		if err != nil {
			return "", err
		} else if c.scratch, err = os.MkdirTemp(root, "tandem"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(c.scratch, "")
}
