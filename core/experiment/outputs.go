package experiment

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/publish"
	"github.com/tandem-mt/tandem/core/report"
)

const reportFile = report.Page

// layout gives each output its path.
type layout struct {
	models       map[*plan.System]string
	translations map[*plan.Test]string
	texts        map[string]plan.Artifact // translations, exported corpora and what filters found
}

func newLayout(p *plan.Plan) layout {
	l := layout{map[*plan.System]string{}, map[*plan.Test]string{}, map[string]plan.Artifact{}}
	names := publish.Names{}
	folder := func(root string, v *config.Variant) string {
		dir := names.In(root, publish.Escape(v.Item.Name))
		if len(v.Params) == 0 {
			return dir
		}
		return names.In(dir, paramText(v.Params, publish.Escape))
	}
	for _, system := range p.Systems {
		dir := folder("systems", system.Variant)
		l.models[system] = dir + "/model"
		for _, test := range system.Tests {
			path := names.In(dir, publish.Escape(test.Name)) + ".txt"
			l.translations[test], l.texts[path] = path, test.Output
		}
	}
	for _, export := range p.Exports {
		dir := folder("data", export.Variant)
		for _, file := range export.Files {
			l.texts[names.In(dir, publish.Escape(file.Name))] = file.Text
		}
	}
	for _, filter := range p.Filters {
		dir := folder("filters", filter.Variant)
		l.texts[dir+"/scores.tsv"], l.texts[dir+"/rejected.jsonl"], l.texts[dir+"/summary.json"] = filter.Scores, filter.Rejected, filter.Summary
	}
	return l
}

// paramText returns "key=value,key=value", sorted by key as in results.json.
func paramText(params config.Params, escape func(string) string) string {
	var entries []string
	for _, p := range slices.SortedFunc(slices.Values(params), func(a, b config.Param) int { return strings.Compare(a.Name, b.Name) }) {
		entries = append(entries, escape(p.Name)+"="+escape(config.Format(p.Value)))
	}
	return strings.Join(entries, ",")
}

// outputs lists the models, translations and corpora that are finished.
func (e *experiment) outputs(state *plan.State) (files []publish.File) {
	for _, system := range e.plan.Systems {
		model := state.Locate(system.Model)
		if model == nil {
			continue
		}
		// The manifest comes last, so that a folder is not a model until it is whole.
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(model.Files)), func(name string) bool { return name == manifest.File })
		for _, name := range append(names, manifest.File) {
			files = append(files, publish.File{Path: e.layout.models[system] + "/" + name, File: model.Files[name], From: filepath.Join(model.Path, name)})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.layout.texts)) {
		if text := state.Locate(e.layout.texts[path]); text != nil {
			files = append(files, publish.File{Path: path, File: text.File, From: text.Path})
		}
	}
	return files
}

func reportFiles(results *report.Report) (files []publish.File, _ error) {
	rendered, err := results.Files()
	for _, file := range rendered {
		files = append(files, publish.Bytes(file.Path, file.Data))
	}
	return files, err
}
