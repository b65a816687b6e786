package experiment

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/report"
)

// describeSystems gives the report what the plan knows of each system.
func (g *gatherer) describeSystems() (systems []*report.System) {
	shapes := map[*plan.System]plan.Shape{}
	corpora := map[string]map[string]bool{} // by origin
	owners := map[string]*report.System{}   // the first system of each model folder
	for _, s := range g.plan.Systems {
		shape := s.Shape()
		if shapes[s] = shape; corpora[shape.Origin] == nil {
			corpora[shape.Origin] = map[string]bool{}
		}
		corpora[shape.Origin][shape.Corpus] = true
		g.systems[s] = &report.System{Variant: variant(s.Variant), Engine: s.Engine(), Options: shape.Options,
			Corpus: shape.Corpus, Filtered: shape.Filtered, Adapted: shape.Adapted}
		if model := g.state.Locate(s.Model); model != nil && owners[model.Path] == nil {
			// Most models have no curve, and a plugin may mean something else by a file of that name.
			lines, _ := corpus.ReadLines(filepath.Join(model.Path, report.CurveFile))
			owners[model.Path], g.systems[s].Curve = g.systems[s], report.ParseCurve(lines)
		}
	}
	roles := variableRoles(g.plan.Systems, shapes)
	sizes := map[string]int{}
	for _, s := range g.plan.Systems {
		out, shape := g.systems[s], shapes[s]
		for _, p := range s.Variant.Params {
			axis := report.Axis{Name: p.Name, Value: config.Format(p.Value), Role: roles[p.Axis], Chosen: p.Name == s.Variant.Text("select.over")}
			if p.Axis.Owner != nil {
				axis.Role = role(p.Axis.Key)
			}
			switch value := p.Value.(type) {
			case int64:
				axis.Number = new(float64(value))
			case float64:
				axis.Number = &value
			}
			out.Axes = append(out.Axes, axis)
		}
		if shape.Noise != "" {
			out.Noise = &report.Noise{Kind: shape.Noise, Amount: shape.Amount}
		}
		if _, counted := sizes[shape.Corpus]; !counted && len(corpora[shape.Origin]) > 1 {
			sizes[shape.Corpus] = g.size(shape.Parts)
		}
		out.Size = sizes[shape.Corpus]
		if parent := g.state.Locate(shape.Parent); parent != nil {
			out.Parent = owners[parent.Path]
		}
		systems = append(systems, out)
	}
	return systems
}

// size is 0 until all parts are made.
func (g *gatherer) size(parts []plan.Artifact) (total int) {
	for _, part := range parts {
		lines, err := g.state.Lines(part)
		if g.keep(err); lines == 0 {
			return 0
		}
		total += lines
	}
	return total
}

// role says what sweeping a key varies.
func role(key string) report.Role {
	first, _, _ := strings.Cut(key, ".")
	switch {
	case key == "seed" || strings.HasSuffix(key, ".seed"):
		return report.Seed
	case key == "train" || key == "from":
		return report.Corpus
	case key == "noise" || key == "noise.kind" || key == "noise.amount":
		return report.NoiseLevel
	case key == "head" || key == "sample":
		return report.Size
	case first == "decode":
		return report.Search
	}
	return report.Other
}

// variableRoles gives a swept variable the role of a key that has its value in every variant of some system.
func variableRoles(systems []*plan.System, shapes map[*plan.System]plan.Shape) map[*config.Axis]report.Role {
	type use struct {
		item *config.Item
		axis *config.Axis
	}
	var uses []use
	keys := map[use][]string{}
	for _, s := range systems {
		for _, p := range s.Variant.Params {
			u := use{s.Variant.Item, p.Axis}
			if _, met := keys[u]; !met {
				uses, keys[u] = append(uses, u), []string{"seed", "noise", "sample", "train", "decode"}
			}
			keys[u] = slices.DeleteFunc(keys[u], func(key string) bool { return !slices.Contains(shapes[s].Settings[key], config.Format(p.Value)) })
		}
	}
	roles := map[*config.Axis]report.Role{}
	for _, u := range uses {
		if len(keys[u]) > 0 {
			roles[u.axis] = role(keys[u][0])
		}
	}
	return roles
}
