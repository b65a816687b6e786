package conformance

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/protocol"
)

func (u *use) checkEngine() {
	lines, _ := sides(sample(10, 4))
	lines = slices.Insert(lines, 3, "", "Unbekannt ||| <s> 😀")
	model, err := u.model()
	var want []string
	if err == nil {
		want, err = u.decode(model, lines)
	}
	if !u.check(works, err) {
		return
	}
	again, err := u.train(2)
	var got []string
	if err == nil {
		got, err = u.translate(again, lines, len(lines))
	}
	u.check(determinism, same(lines, want, got, err, "after training again"))
	indices := shuffle(len(lines))
	got, err = u.translate(model, pick(lines, indices), len(lines))
	u.check(order, same(pick(lines, indices), pick(want, indices), got, err, "in another order"))
	got, err = u.translate(model, lines, 1)
	u.check(batching, same(lines, want, got, err, "alone"))
}

// model returns the folder of an engine's model, which is trained once.
func (u *use) model() (_ string, err error) {
	key := fmt.Sprint(u.Name, u.direction())
	if dir, known := u.models[key]; known && dir == "" {
		return "", fmt.Errorf("the engine %s has no model: it failed, or refers to itself", u.Name)
	} else if !known {
		if u.models[key] = ""; u.plan.Steps == nil {
			err = u.prepare()
		}
		if err == nil {
			u.models[key], err = u.train(1)
		}
	}
	return u.models[key], err
}

// train runs the engine's steps. It then moves the model and removes all else, as a model must stand alone.
func (u *use) train(threads int) (string, error) {
	train, trainErr := u.writeCorpus(sample(200, 1))
	dev, devErr := u.writeCorpus(sample(10, 2))
	if err := errors.Join(trainErr, devErr); err != nil {
		return "", err
	}
	if u.reverse {
		train = protocol.Input{Source: train.Target, Target: train.Source, Languages: u.direction()}
		dev = protocol.Input{Source: dev.Target, Target: dev.Source, Languages: u.direction()}
	}
	inputs := map[string]protocol.Input{protocol.Train: train, protocol.Dev: dev}
	spent := []string{train.Source, train.Target, dev.Source, dev.Target}
	var task protocol.Task
	var err error
	for _, step := range u.plan.Steps {
		if task, err = u.runStep(step, inputs, threads); err != nil {
			return "", fmt.Errorf("step %s: %w", step.Name, err)
		}
		inputs[step.Name], spent = protocol.Input{Path: task.Dir}, append(spent, task.Dir)
	}
	if u.Finish != nil {
		err = u.Finish(task)
	}
	model := task.Dir + " moved"
	err = errors.Join(err, os.Rename(task.Dir, model))
	for _, path := range spent {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return model, err
}

// decode translates as a run does.
func (u *use) decode(model string, lines []string) ([]string, error) {
	source, err := u.writeLines(lines)
	if err != nil {
		return nil, err
	}
	task, err := u.runStep(u.plan.Decode, map[string]protocol.Input{protocol.Model: {Path: model}, protocol.Test: {Source: source, Languages: languages()}}, 1)
	if err != nil {
		return nil, err
	}
	output, err := readLines(filepath.Join(task.Dir, protocol.OutputFile))
	if err == nil && len(output) != len(lines) {
		err = fmt.Errorf("it wrote %d translations of %d lines", len(output), len(lines))
	}
	return output, err
}

// translate translates as tandem translate does, in batches of a size.
func (u *use) translate(model string, lines []string, size int) (output []string, err error) {
	options := protocol.Values{}
	for _, option := range u.Decoder().Options {
		if options[option.Key] = u.request.Options[option.Key]; u.linked[option.Key].Path != "" {
			options[option.Key] = u.linked[option.Key].Path
		}
	}
	err = u.with(func(service protocol.Service) error {
		translator, err := service.Translate(u.ctx, protocol.TranslateRequest{Engine: u.Name, Model: model, Languages: languages(), Options: options, Threads: 1})
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(lines, size) {
			lists, err := translator.Translate(u.ctx, batch)
			if err != nil {
				return errors.Join(err, translator.Close())
			}
			for _, list := range lists {
				output = append(output, list[0].Text)
			}
		}
		return translator.Close()
	})
	return output, err
}
