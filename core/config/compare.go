package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

// group forms the item's choices. With select, the variants that differ on its key alone compete.
func (x *Expansion) group() error {
	if !x.Item.table.Has("select") || x.Item.Section != System {
		for _, v := range x.Variants {
			x.Choices = append(x.Choices, &Choice{x.Item, v.Params, []*Variant{v}})
		}
		return nil
	}
	first := x.Variants[0]
	if !Text.Accepts(first.Get("select.over")) {
		if err := first.Sub("select").Check(Schema{"over": Text, "metric": Any}); err != nil {
			return err
		}
		return first.Errorf("select", `want a table such as { over = "seed", metric = "bleu" }`)
	}
	over := first.Text("select.over")
	var swept []string
	var groups []*Choice
	byRest := map[string]*Choice{}
	sizes := map[int]bool{}
	for _, v := range x.Variants {
		if err := v.Sub("select").Check(Schema{"over": Text, "metric": Any}); err != nil {
			return err
		}
		swept = append(swept, v.Params.names()...)
		rest := slices.DeleteFunc(slices.Clone(v.Params), func(p Param) bool { return p.Name == over })
		id := rest.identity()
		if byRest[id] == nil {
			byRest[id] = &Choice{Item: x.Item, Params: rest}
			groups, sizes[len(rest)] = append(groups, byRest[id]), true
		}
		byRest[id].Candidates = append(byRest[id].Candidates, v)
	}
	if !slices.Contains(swept, over) && !first.Has(over) { // a flag may have fixed it
		return first.Errorf("select.over", "%q is not swept%s", over, Suggest(over, swept))
	}
	// Some values of the key may bring axes that others lack, as a noisy corpus does beside a clean one.
	// The variants with fewer axes then compete in every group that extends theirs.
	for _, group := range groups {
		absorbed, own := false, group.Candidates
		for _, larger := range groups {
			if len(sizes) > 1 && len(group.Params) < len(larger.Params) && group.Params.within(larger.Params) {
				missing := slices.DeleteFunc(slices.Clone(own), func(v *Variant) bool { return slices.Contains(larger.Candidates, v) })
				larger.Candidates, absorbed = append(missing, larger.Candidates...), true
			}
		}
		if !absorbed {
			x.Choices = append(x.Choices, group)
		}
	}
	return nil
}

// identity is equal for two sets of parameters if they have the same values on the same axes.
func (ps Params) identity() string {
	entries := make([]string, len(ps))
	for i, p := range ps {
		entries[i] = fmt.Sprintf("%p:%d", p.Axis, p.Index)
	}
	slices.Sort(entries)
	return fmt.Sprint(entries)
}

// pairBaselines gives each variant of a system the variant that it is compared with.
func (e *expander) pairBaselines(x *Expansion) error {
	if x.Item.Section != System {
		return nil
	}
	pools := map[string]*pool{}
	wanted, found := false, false
	for _, v := range x.Variants {
		if v.Has("test") && len(v.List("test")) == 0 {
			continue // it is not scored
		}
		value := v.Get("baseline")
		if v.AgainstBest = value == "best" && e.byName[itemName{System, "best"}] == nil; v.AgainstBest || value == nil || value == false {
			continue
		}
		id := Format(value)
		var err error
		if pools[id] == nil {
			if pools[id], err = e.baselinePool(v); err != nil {
				return err
			}
		}
		if v.Baseline, err = pools[id].pair(v); err != nil {
			return err
		}
		wanted, found = true, found || v.Baseline != nil
	}
	if wanted && !found && !x.Item.Inherits("baseline") {
		return x.Variants[0].Errorf("baseline", "no variant of the baseline has the same swept values as a variant of %s", x.Item.Name)
	}
	return nil
}

// pool holds the choices that have the values which a baseline fixes.
type pool struct {
	fixed   map[string]any
	choices []*Choice
}

func (e *expander) baselinePool(v *Variant) (*pool, error) {
	spec := v.Sub("baseline")
	name := v.Text("baseline") + spec.Text("system")
	if name == "" {
		return nil, spec.Errorf("", `want a system's name, "best", false, or a table such as { system = "smt", train = "clean" }`)
	}
	x, err := e.follow(v.Table, Ref{Key: "baseline", Section: System, Name: name})
	if err != nil {
		return nil, err
	}
	p := &pool{fixed: flatten(spec.Without("system").Values)}
	var swept []string
	for _, candidate := range x.Variants {
		swept = append(swept, candidate.Params.names()...)
	}
	for _, key := range slices.Sorted(maps.Keys(p.fixed)) {
		if !slices.ContainsFunc(x.Variants, func(c *Variant) bool { return c.get(key) != nil }) {
			return nil, spec.Errorf(key, "%s neither sweeps nor sets this key%s", x.Item, Suggest(key, swept))
		}
	}
	taken := map[*Variant]bool{}
	for _, choice := range x.Choices {
		left := slices.DeleteFunc(slices.Clone(choice.Candidates), func(c *Variant) bool { return !matches(p.fixed, c.get) })
		if len(left) == len(choice.Candidates) {
			p.choices = append(p.choices, choice)
			continue
		}
		for _, c := range left { // the baseline fixes the key that select ranges over
			if !taken[c] {
				p.choices, taken[c] = append(p.choices, &Choice{x.Item, c.Params, []*Variant{c}}), true
			}
		}
	}
	if len(p.choices) == 0 {
		return nil, spec.Errorf("", "no variant of %s has these values", x.Item)
	}
	return p, nil
}

// pair finds the choice that agrees with v on every axis that is not fixed. Axes are matched by
// name, so two systems that each sweep train or seed are paired on it.
func (p *pool) pair(v *Variant) (*Choice, error) {
	var paired, open []*Choice // open: v lacks one of its axes
	var openAxis string
choices:
	for _, choice := range p.choices {
		lacking := ""
		for _, param := range choice.Params {
			if own := v.get(param.Name); p.fixed[param.Name] != nil {
				continue
			} else if own == nil {
				lacking = param.Name
			} else if !same(own, param.Value) {
				continue choices
			}
		}
		if lacking == "" {
			paired = append(paired, choice)
		} else {
			open, openAxis = append(open, choice), lacking
		}
	}
	if len(paired) == 0 {
		paired = open
	}
	switch len(paired) {
	case 0:
		return nil, nil
	case 1:
		return paired[0], nil
	}
	if openAxis == "" {
		return nil, v.Errorf("baseline", "both %s and %s could be the baseline of %s; fix a key that tells them apart", paired[0], paired[1], v)
	}
	return nil, v.Errorf("baseline", "%s sweeps %s and %s does not; fix it, as in { system = %q, %s = %s }",
		paired[0].Item, openAxis, v, paired[0].Item.Name, openAxis, protocol.Format(paired[0].Params.value(openAxis)))
}
