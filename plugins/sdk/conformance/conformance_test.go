package conformance_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/internal/fixture"
	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

// Each of these components is right but for the flaw that it is given.

type loss struct {
	Teacher sdk.System `toml:"teacher"`
	flaw    string
	needs   sdk.Needs
	updates int
	latest  int64
}

func (l *loss) Needs() sdk.Needs { return l.needs }

func (l *loss) Compute(_ context.Context, c *sdk.Chunk) error {
	if c.Update != l.latest {
		l.latest = c.Update
		l.updates++
	}
	for i, logProb := range c.LogProb {
		weight := 1 + float32(l.updates)/64
		switch l.flaw {
		case "random":
			weight += rand.Float32()
		case "by row":
			weight += float32(i % 2)
		case "mean":
			weight /= float32(c.Rows)
		case "overflow":
			weight += 0 * float32(math.Exp(float64(-logProb)))
		}
		if c.TeacherLogProb != nil {
			weight -= c.TeacherLogProb[i]
		}
		c.Loss[i] = -weight * logProb
		if c.Logits != nil {
			row := c.Logits[i*c.Vocabulary:][:c.Vocabulary]
			shift := row[c.Token[i]] - logProb
			for j := range row {
				row[j] = weight * float32(math.Exp(float64(row[j]-shift)))
			}
			if row[c.Token[i]] -= weight; l.flaw == "one logit" {
				row[1] = 0
			}
			continue
		}
		if c.DLogProb[i] = -weight; l.flaw == "slope" {
			c.DLogProb[i] *= 1.05
		}
		if c.Entropy != nil {
			if c.Loss[i] -= 0.1 * c.Entropy[i]; l.flaw != "entropy" {
				c.DEntropy[i] = -0.1
			}
		}
	}
	return nil
}

func (l *loss) State() ([]byte, error) {
	if l.flaw == "forgetful" {
		return nil, nil
	}
	return fmt.Append(nil, l.updates, l.latest), nil
}

func (l *loss) Restore(state []byte) error {
	_, err := fmt.Sscan(string(state), &l.updates, &l.latest)
	return err
}

// values gives a number for each text, for the other kinds.
func values(flaw string, texts []string) (numbers []float64) {
	for i, text := range texts {
		numbers = append(numbers, float64(len(text))+map[string]float64{"random": rand.Float64(), "by batch": float64(len(texts)), "by row": float64(i)}[flaw])
	}
	if flaw == "sorted" {
		slices.Sort(numbers)
	}
	return numbers
}

type other struct {
	flaw  string
	train string
}

func (o other) Judge(_ context.Context, pairs []sdk.Pair) (verdicts []sdk.Verdict, _ error) {
	var texts []string
	for _, pair := range pairs {
		texts = append(texts, pair.Source)
	}
	for _, x := range values(o.flaw, texts) {
		verdicts = append(verdicts, sdk.Verdict{Score: x})
	}
	return verdicts, nil
}

func (o other) Score(_ context.Context, e sdk.Evaluation) (score sdk.Score, _ error) {
	for i, x := range values(o.flaw, e.Output) {
		score.Score += x * float64(len(e.References[0][i]))
	}
	if o.flaw == "by baseline" {
		score.Score += float64(len(e.Baseline))
	}
	return score, nil
}

func (o other) Add(_ context.Context, job *sdk.Job, out sdk.NoisyCorpus) error {
	label := "noisy"
	if o.flaw == "mislabelled" {
		label = "clean"
	}
	return out.Extend(job.Inputs[sdk.Clean], label, func(p sdk.Pair) []sdk.Pair {
		return []sdk.Pair{{Source: p.Source, Target: fmt.Sprint(values(o.flaw, []string{p.Target}))}}
	})
}

func (other) Plan(sdk.Setup) ([]sdk.Step, error) {
	return []sdk.Step{{Name: "training", Inputs: []string{sdk.Train}}}, nil
}

func (other) Train(_ context.Context, job *sdk.Job) error {
	return os.WriteFile(job.Path("path"), []byte(job.Inputs[sdk.Train].Source), 0o666)
}

func (o other) Open(_ context.Context, model sdk.Model) (sdk.Translator, error) {
	path, err := os.ReadFile(filepath.Join(model.Dir, "path"))
	if o.train = string(path); err == nil && o.flaw == "reads its corpus" {
		_, err = os.Stat(o.train)
	}
	return o, err
}

func (o other) Translate(_ context.Context, lines []string) (lists [][]sdk.Hypothesis, _ error) {
	for _, x := range values(o.flaw, lines) {
		lists = append(lists, []sdk.Hypothesis{{Text: fmt.Sprint(x)}})
	}
	return lists, nil
}

func TestCatchesEachFlaw(t *testing.T) {
	tokens, logits := sdk.Needs{Entropy: true, Teacher: "teacher"}, sdk.Needs{Logits: true}
	newLoss := func(needs sdk.Needs) func(string) sdk.Component {
		return func(flaw string) sdk.Component { return sdk.NewLoss("c", "", &loss{flaw: flaw, needs: needs}) }
	}
	for kind, c := range map[string]struct {
		make  func(flaw string) sdk.Component
		first map[string]string // the first check that each flaw fails
	}{
		"loss": {newLoss(tokens), map[string]string{"": "", "random": "determinism", "forgetful": "state round trip", "by row": "order",
			"mean": "batch independence", "slope": "gradient", "entropy": "gradient", "overflow": "extreme values"}},
		"logits": {newLoss(logits), map[string]string{"": "", "one logit": "gradient"}},
		"filter": {func(flaw string) sdk.Component { return sdk.NewFilter("c", "", other{flaw: flaw}) },
			map[string]string{"": "", "random": "determinism", "sorted": "order", "by batch": "batch independence"}},
		"metric": {func(flaw string) sdk.Component { return sdk.NewMetric("c", "", other{flaw: flaw}) },
			map[string]string{"": "", "random": "determinism", "by row": "order", "by baseline": "baseline independence"}},
		"noise": {func(flaw string) sdk.Component { return sdk.NewNoise("c", "", other{flaw: flaw}) },
			map[string]string{"": "", "random": "determinism", "mislabelled": "order"}},
		"engine": {func(flaw string) sdk.Component { return sdk.NewEngine("c", "", other{flaw: flaw}) },
			map[string]string{"": "", "random": "determinism", "sorted": "order", "by batch": "batch independence", "reads its corpus": "results"}},
	} {
		for flaw, want := range c.first {
			var first conformance.Result
			err := conformance.Suite{Service: sdk.NewService(c.make(flaw))}.Run(t.Context(), func(r conformance.Result) {
				if first.Err == nil && r.Err != nil {
					first = r
				}
			})
			if err != nil || first.Check != want {
				t.Errorf("%s %q: first failed %q (%v, %v), want %q", kind, flaw, first.Check, first.Err, err, want)
			}
		}
	}
}

// TestPython runs the kit under a host: its five templates and two examples pass, and its faults are told.
func TestPython(t *testing.T) {
	python, root := fixture.Python(t, "grpc, numpy, google.protobuf"), fixture.Root(t)
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	t.Setenv("PYTHONPATH", strings.Join([]string{root + "/plugins/python", root + "/plugins/examples", root + "/plugins/scaffold/templates/python"}, string(os.PathListSeparator)))
	faults := map[string]string{"raises": "plugin p: ZeroDivisionError: division by zero\n  File", "prints": "plugin p printed to standard output",
		"exits": "plugin p died (exit status 7)", "refuses": "limit: is too low", "nan": "plugin p returned NaN as the loss", "short": "returned loss of the shape (1,) for"}
	failed := map[string]error{}
	suite := conformance.Suite{Program: protocol.Program{Name: "p", Command: []string{python, filepath.Join("testdata", "everything.py")}}}
	if err := suite.Run(t.Context(), func(r conformance.Result) {
		if failed[r.Component] = r.Err; r.Err != nil && faults[r.Component] == "" {
			t.Errorf("%s %s: %s: %v", r.Kind, r.Component, r.Check, r.Err)
		}
	}); err != nil {
		t.Fatal(err)
	}
	for name, want := range faults {
		if !strings.Contains(fmt.Sprint(failed[name]), want) {
			t.Errorf("%s: got %v, want %q", name, failed[name], want)
		}
	}
}
