package plan

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// lossReferences returns the items that the losses in a table of an engine's options name.
func (b *builder) lossReferences(engine *component, options config.Table) (refs []config.Ref, _ error) {
	for _, key := range engine.lossKeys() {
		entries, err := options.Entries(key)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			loss, err := b.findLoss(entry)
			if err != nil {
				return nil, err
			}
			refs = append(refs, loss.references(entry.Table, entry.Key+".")...)
		}
	}
	return refs, nil
}

func (b *builder) findLoss(entry config.Entry) (*component, error) {
	return b.catalog.find(protocol.Loss, entry.Table, protocol.KindKey)
}

// lossKeys lists the component's options that take losses.
func (c *component) lossKeys() (keys []string) {
	for _, option := range c.Options {
		if option.Type == protocol.Losses {
			keys = append(keys, option.Key)
		}
	}
	return keys
}

// linkLosses plans the losses of an engine's use, as [protocol.LossUse] describes.
func (b *builder) linkLosses(v *config.Variant, u *use) error {
	for _, key := range u.lossKeys() {
		entries, err := u.table.Entries(key)
		if err != nil {
			return err
		}
		for i, entry := range entries {
			loss, planned, err := b.loss(v, entry, u.languages)
			if err != nil {
				return err
			}
			if u.losses == nil {
				u.losses = map[string][]protocol.LossUse{}
			}
			u.losses[key], u.lossFault = append(u.losses[key], planned), cmp.Or(u.lossFault, loss.fault)
			for name, in := range loss.linked {
				u.linked[protocol.LossInput(key, i, name)] = in
			}
			for name, referent := range loss.referents {
				u.referents[protocol.LossInput(key, i, name)] = referent
			}
		}
	}
	return nil
}

func (b *builder) loss(v *config.Variant, entry config.Entry, languages protocol.Languages) (_ *use, none protocol.LossUse, _ error) {
	loss, err := b.findLoss(entry)
	if err != nil {
		return nil, none, err
	}
	weight, isNumber := entry.Number(protocol.WeightKey)
	if !entry.Has(protocol.WeightKey) {
		weight = 1
	} else if !isNumber || weight < 0 {
		return nil, none, entry.Errorf(protocol.WeightKey, "want a number, 0 or more, not %s", protocol.Format(entry.Get(protocol.WeightKey)))
	}
	u := &use{component: loss, table: entry.Table, languages: languages}
	if err := u.configure(seed(v), protocol.KindKey, protocol.WeightKey); err != nil {
		return nil, none, err
	} else if err := b.linkOptions(v, u); err != nil {
		return nil, none, err
	}
	plan, err := b.ask(u)
	if err != nil {
		return nil, none, err
	}
	return u, protocol.NewLossUse(u.request(), plan, weight, loss.plugin.Identity, loss.plugin.Program), nil
}

// locate gives a plugin's complaint its place in the config. An engine numbers losses from 0, as in "loss.1.teacher".
func (u *use) locate(err error) error {
	if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
		for key := range u.losses {
			entries, _ := u.table.Entries(key) // they have been read before
			for i, entry := range entries {
				if rest, found := strings.CutPrefix(fault.Key+".", protocol.Item(key, i)+"."); found {
					return entry.Errorf(strings.TrimSuffix(rest, "."), "%s", fault.Reason)
				}
			}
		}
	}
	return locate(u.table, err)
}

// keyed returns losses as a step's key holds them.
func keyed(losses map[string][]protocol.LossUse) map[string][]protocol.LossUse {
	losses = maps.Clone(losses)
	for key, uses := range losses {
		losses[key] = nil
		for _, use := range uses {
			losses[key] = append(losses[key], use.Keyed())
		}
	}
	return losses
}
