package builtin

import (
	"context"
	"fmt"

	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/network"
	"github.com/tandem-mt/tandem/plugins/sdk"
)

const (
	teacherKey     = "teacher"
	paraphraserKey = "paraphraser"
	corpusKey      = "corpus"
)

type nllLoss struct{}

type regularizedLoss struct {
	Teacher sdk.System `toml:"teacher" help:"the frozen neural system or model folder to stay close to; by default the one in init"`
	Alpha   float64    `toml:"alpha" min:"0" max:"1" help:"share of the cross-entropy from the teacher's distribution; the rest is NLL"`
}

type smrtLoss struct {
	Paraphraser sdk.System `toml:"paraphraser" required:"true" help:"a neural system or model folder from the target language to itself"`
	nmt.SMRTOptions
}

type l2Loss struct {
	Lambda float64 `toml:"lambda" min:"0" help:"strength of the penalty"`
}

type ewcLoss struct {
	Lambda  float64    `toml:"lambda" min:"0" help:"strength of the penalty"`
	Corpus  sdk.Corpus `toml:"corpus" required:"true" help:"text of the parent's domain, which shows the weights that matter to it"`
	Batches int        `toml:"batches" min:"1" max:"1000000" help:"batches of that corpus to take gradients of"`
}

func losses() []sdk.Component {
	return []sdk.Component{
		sdk.NewNativeLoss("nll", "negative log-likelihood of the reference, with label smoothing", nllLoss{}),
		sdk.NewNativeLoss("regularized", "NLL mixed with the cross-entropy from a general model, for continued training", regularizedLoss{Alpha: 0.1}),
		sdk.NewNativeLoss("distill", "word-level distillation: the same mixture, with more weight on the teacher", regularizedLoss{Alpha: 0.5}),
		sdk.NewNativeLoss("smrt", "simulated multiple reference training, towards a paraphraser's samples and distribution", smrtLoss{SMRTOptions: nmt.DefaultSMRTOptions()}),
		sdk.NewNativeLoss("l2", "penalty on the squared distance from the parent's weights", l2Loss{Lambda: 1e-3}),
		sdk.NewNativeLoss("ewc", "elastic weight consolidation: that penalty, by each weight's importance to the parent", ewcLoss{Lambda: 1e4, Batches: 200}),
	}
}

// teacherInput names the input that holds a loss's frozen model. It is empty for a loss without one.
func teacherInput(use sdk.LossUse, has func(input string) bool) string {
	switch use.Native.(type) {
	case *regularizedLoss:
		if !has(use.Input(teacherKey)) && has(initKey) {
			return initKey
		}
		return use.Input(teacherKey)
	case *smrtLoss:
		return use.Input(paraphraserKey)
	}
	if use.Needs.Teacher != "" {
		return use.Input(use.Needs.Teacher)
	}
	return ""
}

// checkLosses refuses what can be known of the losses before anything runs.
func checkLosses(uses sdk.Losses, setup sdk.Setup) error {
	paraphrased := false
	for _, use := range uses {
		want := setup.Languages
		switch use.Native.(type) {
		case *smrtLoss:
			if paraphrased {
				return &sdk.OptionError{Key: use.Key(), Reason: "smrt may be among the losses only once"}
			}
			paraphrased, want.Source = true, want.Target
		case *l2Loss, *ewcLoss:
			if !setup.Has(initKey) {
				return &sdk.OptionError{Key: use.Key(), Reason: use.Kind + " needs init, the parent whose weights it holds on to"}
			}
		}
		if c, ok := setup.Referents[use.Input(corpusKey)]; ok && use.Native != nil && c.Languages != want && c.Languages != reversed(want) {
			return &sdk.OptionError{Key: use.Input(corpusKey), Reason: fmt.Sprintf("must be parallel text in %s and %s", want.Source, want.Target)}
		}
		key := teacherInput(use, setup.Has)
		if key == "" {
			continue
		} else if !setup.Has(key) {
			return &sdk.OptionError{Key: use.Key(), Reason: use.Kind + " needs teacher, the name of a neural system or a model folder"}
		} else if err := checkNeural(setup, key); err != nil {
			return err
		}
		if got := setup.Referents[key].Languages; got != want {
			return &sdk.OptionError{Key: key, Reason: fmt.Sprintf("translates %s to %s, and the loss %s needs %s to %s", got.Source, got.Target, use.Kind, want.Source, want.Target)}
		}
	}
	return nil
}

func reversed(l sdk.Languages) sdk.Languages {
	return sdk.Languages{Source: l.Target, Target: l.Source}
}

// terms opens what the losses refer to, apart from the parent.
func terms(uses sdk.Losses, job *sdk.Job, parent *nmt.Model) (all []nmt.Term, err error) {
	for _, use := range uses {
		var teacher *nmt.Model
		if key := teacherInput(use, func(input string) bool { _, ok := job.Inputs[input]; return ok }); key != "" {
			if teacher = parent; job.Inputs[key].Path != job.Inputs[initKey].Path {
				teacher, err = nmt.Open(job.Inputs[key].Path)
			}
			if err != nil {
				return nil, err
			}
		}
		term := nmt.Term{Weight: use.Weight}
		switch options := use.Native.(type) {
		case *nllLoss:
			term.Loss = nmt.NLL{}
		case *regularizedLoss:
			term.Loss = nmt.Regularized{Teacher: teacher, Alpha: options.Alpha}
		case *smrtLoss:
			term.Loss = nmt.SMRT{Paraphraser: teacher, SMRTOptions: options.SMRTOptions}
		case *l2Loss:
			term.Loss = nmt.Anchor{Lambda: options.Lambda}
		case *ewcLoss:
			in := job.Inputs[use.Input(corpusKey)]
			if in.Languages != job.Languages {
				in.Source, in.Target = in.Target, in.Source
			}
			term.Loss = nmt.Anchor{Lambda: options.Lambda, Corpus: sides(in), Batches: options.Batches}
		default:
			term.Loss = nmt.Plugin{Name: use.Kind, Penalty: use.Needs.Penalty, Teacher: teacher, Start: func(ctx context.Context, vocabulary []string, state []byte) (nmt.Session, error) {
				session, err := use.Start(ctx, vocabulary, state)
				return lossSession{session, ctx}, err
			}}
		}
		all = append(all, term)
	}
	return all, nil
}

// lossSession lets the trainer work in the memory that it shares with a loss's process.
type lossSession struct {
	*sdk.LossSession
	ctx context.Context
}

func (s lossSession) Chunk(rows, update int) (network.Chunk, error) {
	c, err := s.LossSession.Chunk(rows)
	if err != nil {
		return network.Chunk{}, err
	}
	c.Update = int64(update)
	return network.Chunk{
		Tokens: c.Token, Positions: c.Position, Sentences: c.Sentence, LogProbs: c.LogProb, Entropies: c.Entropy, TeacherLogProbs: c.TeacherLogProb,
		Logits: c.Logits, TeacherLogits: c.TeacherLogits, Losses: c.Loss, DLogProbs: c.DLogProb, DEntropies: c.DEntropy,
	}, nil
}

func (s lossSession) Compute() error         { return s.LossSession.Compute(s.ctx) }
func (s lossSession) State() ([]byte, error) { return s.LossSession.State(s.ctx) }
