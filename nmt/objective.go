package nmt

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/tandem-mt/tandem/nmt/kernel"
	"github.com/tandem-mt/tandem/nmt/network"
)

// objective is the sum of a training's terms.
type objective struct {
	*trainer
	network.Objective
	loss *network.Loss

	nll       float64    // the share of NLL for a pair that keeps its reference
	hasLoss   bool       // some term is more than a penalty
	teachers  []*teacher // in the order of Objective.Teachers
	smrt      *smrt
	penalties []kernel.Penalty
	plugins   []*plugin
	settings  []string // what a checkpoint depends on
}

// teacher is a frozen model that reads the student's pairs.
type teacher struct {
	share float32
	// read returns the teacher's source for a pair. It is nil for the paraphraser.
	read func(source []int32) []int32
}

type plugin struct {
	Plugin
	Session
}

func (t *trainer) newObjective(ctx context.Context) (o *objective, err error) {
	o = &objective{trainer: t, Objective: network.Objective{
		Dropout:   network.Dropout{Units: float32(t.Options.Dropout), Words: float32(t.Options.WordDropout)},
		Smoothing: float32(t.Options.LabelSmoothing),
	}}
	for _, term := range t.Losses {
		if !(term.Weight >= 0) || !finite(term.Weight) {
			return nil, &network.SettingError{Key: "loss.weight", Reason: "must be 0 or more"}
		}
		o.settings = append(o.settings, fmt.Sprintf("%v %T", term.Weight, term.Loss))
		if err := term.Loss.join(ctx, o, term.Weight); err != nil {
			return nil, err
		}
	}
	if !o.hasLoss {
		o.nll = 1
	}
	o.loss, err = network.NewLoss(t.backend, t.student, o.Objective)
	return o, err
}

func (NLL) join(_ context.Context, o *objective, weight float64) error {
	o.nll, o.hasLoss = o.nll+weight, true
	return nil
}

func (r Regularized) join(_ context.Context, o *objective, weight float64) error {
	if !(r.Alpha >= 0 && r.Alpha <= 1) {
		return &network.SettingError{Key: "loss.alpha", Reason: "must be 0 to 1"}
	}
	o.nll, o.hasLoss, o.settings = o.nll+weight*(1-r.Alpha), true, append(o.settings, fmt.Sprint(r.Alpha))
	if err := o.checkTeacher("teacher", r.Teacher); err != nil || weight*r.Alpha == 0 {
		return err
	}
	o.addTeacher(r.Teacher, weight*r.Alpha, respell(o.Vocabularies.Source, r.Teacher.Vocabularies.Source))
	return nil
}

func (p Plugin) join(_ context.Context, o *objective, weight float64) error {
	running := &plugin{Plugin: p}
	o.Hooks = append(o.Hooks, network.Hook{Outside: running, Weight: float32(weight), Penalty: p.Penalty, Teacher: len(o.teachers)})
	o.plugins, o.hasLoss, o.settings = append(o.plugins, running), o.hasLoss || !p.Penalty, append(o.settings, p.Name)
	if p.Teacher == nil {
		return nil
	}
	if err := o.checkTeacher("teacher", p.Teacher); err != nil {
		return err
	}
	o.addTeacher(p.Teacher, 0, respell(o.Vocabularies.Source, p.Teacher.Vocabularies.Source))
	return nil
}

func (o *objective) checkTeacher(key string, m *Model) error {
	if m == nil {
		return &network.SettingError{Key: "loss." + key, Reason: "is missing"}
	}
	if !samePieces(m.Vocabularies.Target, o.Vocabularies.Target) {
		remedy := "set vocab.target to the " + key
		if o.Parent != nil {
			remedy = "init keeps its parent's, so train one of the two with vocab.target set to the other"
		}
		return &network.SettingError{Key: "loss." + key, Reason: "has another target vocabulary than this system: " + remedy}
	}
	o.settings = append(o.settings, fingerprint(m))
	return nil
}

// fingerprint tells models apart by their weights.
func fingerprint(m *Model) string {
	sum := crc32.NewIEEE()
	for _, member := range m.Members {
		for _, name := range slices.Sorted(maps.Keys(member.Tensors)) {
			_ = binary.Write(sum, binary.LittleEndian, member.Tensors[name].Data) // a hash takes any write
		}
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func (o *objective) addTeacher(m *Model, share float64, read func([]int32) []int32) []*network.Bound {
	members := m.bind(o.backend, maxPieces+1)
	o.Teachers, o.teachers = append(o.Teachers, members), append(o.teachers, &teacher{float32(share), read})
	return members
}

// start starts the plugins, from their saved states if there are any.
func (o *objective) start(ctx context.Context, states [][]byte) (err error) {
	var vocabulary []string
	for id := range int32(o.Vocabularies.Target.Size()) {
		vocabulary = append(vocabulary, o.Vocabularies.Target.Piece(id))
	}
	states = append(states, make([][]byte, len(o.plugins))...)
	for i, p := range o.plugins {
		session, err := p.Start(ctx, vocabulary, states[i])
		if err != nil {
			return err
		}
		p.Session = session
	}
	return nil
}

func (o *objective) states() (states [][]byte, err error) {
	for _, p := range o.plugins {
		state, err := p.State()
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, nil
}

func (o *objective) close() {
	for _, p := range o.plugins {
		if p.Session != nil {
			p.Close()
		}
	}
}

// differentiate adds the gradient of an update's loss to the optimiser's. It returns the rows that it
// saw, and a function that waits for the outcome.
func (o *objective) differentiate(ctx context.Context, batch network.Batch, update int) (outcome func() network.Outcome, rows int, err error) {
	var parts []func() network.Outcome
	var references [][]int32 // of the first pairs, whose targets are paraphrases
	if o.smrt != nil {
		if batch, references, err = o.smrt.paraphrase(ctx, batch, o.random(paraphraseStream, update)); err != nil {
			return nil, 0, err
		}
	}
	pairs := len(batch.Targets)
	for _, target := range batch.Targets {
		rows += len(target) + 1
	}
	divisor := rows
	if o.Options.Normalize == "sentences" {
		divisor = pairs
	}
	seeds, size := o.random(dropoutStream, update), (pairs+o.Options.Accumulate-1)/o.Options.Accumulate
	for from := 0; from < pairs; from += size {
		to := min(from+size, pairs)
		part := network.Batch{Sources: batch.Sources[from:to], Targets: batch.Targets[from:to], Numbers: batch.Numbers[from:to]}
		for _, weight := range batch.Weights[from:to] {
			part.Weights = append(part.Weights, weight/float32(divisor))
		}
		outcome, err := o.loss.Run(o.lesson(part, references[min(from, len(references)):min(to, len(references))], update), seeds.Int32())
		if err != nil {
			return nil, 0, err
		}
		parts = append(parts, outcome)
	}
	for _, penalty := range o.penalties {
		o.backend.Penalise(penalty)
		loss := make([]float32, 1)
		wait := o.backend.Fetch(loss, penalty.Loss)
		parts = append(parts, func() network.Outcome { wait(); return network.Outcome{Loss: float64(loss[0])} })
	}
	return func() (total network.Outcome) {
		for _, part := range parts {
			outcome := part()
			total.Loss, total.NLL = total.Loss+outcome.Loss, total.NLL+outcome.NLL
		}
		return total
	}, rows, nil
}

// lesson mixes the target distributions of a batch whose first targets are paraphrases of references.
func (o *objective) lesson(batch network.Batch, references [][]int32, update int) network.Lesson {
	lesson := network.Lesson{Batch: batch, Update: update, NLL: slices.Repeat([]float32{float32(o.nll)}, len(batch.Targets))}
	for _, t := range o.teachers {
		teaching := network.Teaching{Share: t.share}
		if t.read == nil {
			teaching.Sources = references
			for i := range references {
				lesson.NLL[i] -= t.share
			}
		}
		for i := 0; i < len(batch.Sources) && t.read != nil; i++ {
			teaching.Sources = append(teaching.Sources, t.read(batch.Sources[i]))
		}
		lesson.Teachers = append(lesson.Teachers, teaching)
	}
	return lesson
}
