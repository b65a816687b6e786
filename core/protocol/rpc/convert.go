package rpc

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/protocol/rpc/internal/pb"
)

// Each type of the protocol has an encode function to its wire form and a decode function back.

func mapSlice[A, B any](in []A, f func(A) B) []B {
	var out []B
	for _, a := range in {
		out = append(out, f(a))
	}
	return out
}

func mapValues[A, B any](in map[string]A, f func(A) B) map[string]B {
	if len(in) == 0 {
		return nil
	}
	out := make(map[string]B, len(in))
	for key, a := range in {
		out[key] = f(a)
	}
	return out
}

func toBytes(s string) []byte { return []byte(s) }

func toString(b []byte) string { return string(b) }

// valid makes s fit for a protobuf string.
func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func encodeValue(value any) *pb.Value {
	switch v := value.(type) {
	case nil:
		return nil
	case bool:
		return &pb.Value{Kind: &pb.Value_Bool{Bool: v}}
	case int:
		return encodeValue(int64(v))
	case int64:
		return &pb.Value{Kind: &pb.Value_Int{Int: v}}
	case float64:
		return &pb.Value{Kind: &pb.Value_Float{Float: v}}
	case []any:
		return &pb.Value{Kind: &pb.Value_List{List: &pb.List{Items: mapSlice(v, encodeValue)}}}
	}
	return &pb.Value{Kind: &pb.Value_Text{Text: valid(fmt.Sprint(value))}}
}

func decodeValue(value *pb.Value) any {
	switch v := value.GetKind().(type) {
	case *pb.Value_Bool:
		return v.Bool
	case *pb.Value_Int:
		return v.Int
	case *pb.Value_Float:
		return v.Float
	case *pb.Value_Text:
		return v.Text
	case *pb.Value_List:
		return append([]any{}, mapSlice(v.List.GetItems(), decodeValue)...) // never nil, which JSON tells from empty
	}
	return nil
}

func encodeValues(v protocol.Values) *pb.Values { return &pb.Values{Values: mapValues(v, encodeValue)} }

func decodeValues(v *pb.Values) protocol.Values { return mapValues(v.GetValues(), decodeValue) }

func encodeLanguages(l protocol.Languages) *pb.Languages {
	return &pb.Languages{Source: l.Source, Target: l.Target}
}

func decodeLanguages(l *pb.Languages) protocol.Languages {
	return protocol.Languages{Source: l.GetSource(), Target: l.GetTarget()}
}

func encodeComponent(c protocol.Component) *pb.Component {
	return &pb.Component{Kind: string(c.Kind), Name: c.Name, Help: c.Help,
		Options: mapSlice(c.Options, encodeOption), Presets: mapValues(c.Presets, encodeValues)}
}

func decodeComponent(c *pb.Component) protocol.Component {
	return protocol.Component{Kind: protocol.Kind(c.Kind), Name: c.Name, Help: c.Help,
		Options: mapSlice(c.Options, decodeOption), Presets: mapValues(c.Presets, decodeValues)}
}

func encodeOption(o protocol.Option) *pb.Option {
	return &pb.Option{Key: o.Key, Type: string(o.Type), List: o.List, Default: encodeValue(o.Default),
		Help: o.Help, Choices: o.Choices, Min: o.Min, Max: o.Max}
}

func decodeOption(o *pb.Option) protocol.Option {
	return protocol.Option{Key: o.Key, Type: protocol.Type(o.Type), List: o.List, Default: decodeValue(o.Default),
		Help: o.Help, Choices: o.Choices, Min: o.Min, Max: o.Max}
}

func encodePlanRequest(r protocol.PlanRequest) *pb.PlanRequest {
	return &pb.PlanRequest{Kind: string(r.Kind), Component: r.Component, Languages: encodeLanguages(r.Languages),
		Options: encodeValues(r.Options), Inputs: r.Inputs, Referents: mapValues(r.Referents, encodeReferent),
		Given: r.Given, Losses: mapValues(r.Losses, encodeLosses)}
}

func decodePlanRequest(r *pb.PlanRequest) protocol.PlanRequest {
	return protocol.PlanRequest{Kind: protocol.Kind(r.Kind), Component: r.Component, Languages: decodeLanguages(r.Languages),
		Options: decodeValues(r.Options), Inputs: r.Inputs, Referents: mapValues(r.Referents, decodeReferent),
		Given: r.Given, Losses: mapValues(r.Losses, decodeLosses)}
}

func encodeReferent(r protocol.Referent) *pb.Referent {
	return &pb.Referent{Languages: encodeLanguages(r.Languages), Engine: r.Engine}
}

func decodeReferent(r *pb.Referent) protocol.Referent {
	return protocol.Referent{Languages: decodeLanguages(r.GetLanguages()), Engine: r.GetEngine()}
}

func encodeStep(s protocol.Step) *pb.Step {
	return &pb.Step{Name: s.Name, Operation: s.Operation, Options: encodeValues(s.Options), Inputs: s.Inputs, Losses: s.Losses,
		Threads: int32(s.Resources.Threads), Memory: s.Resources.Memory, Gpus: int32(s.Resources.GPUs)}
}

func decodeStep(s *pb.Step) protocol.Step {
	return protocol.Step{Name: s.GetName(), Operation: s.GetOperation(), Options: decodeValues(s.GetOptions()), Inputs: s.GetInputs(),
		Losses: s.GetLosses(), Resources: protocol.Resources{Threads: int(s.GetThreads()), Memory: s.GetMemory(), GPUs: int(s.GetGpus())}}
}

func encodeTask(t protocol.Task) *pb.Task {
	return &pb.Task{Kind: string(t.Kind), Component: t.Component, Languages: encodeLanguages(t.Languages),
		Operation: t.Operation, Options: encodeValues(t.Options), Inputs: mapValues(t.Inputs, encodeInput),
		Dir: []byte(t.Dir), Threads: int32(t.Threads), MaxThreads: int32(t.MaxThreads), Losses: mapValues(t.Losses, encodeLosses)}
}

func decodeTask(t *pb.Task) protocol.Task {
	return protocol.Task{Kind: protocol.Kind(t.Kind), Component: t.Component, Languages: decodeLanguages(t.Languages),
		Operation: t.Operation, Options: decodeValues(t.Options), Inputs: mapValues(t.Inputs, decodeInput),
		Dir: string(t.Dir), Threads: int(t.Threads), MaxThreads: int(t.MaxThreads), Losses: mapValues(t.Losses, decodeLosses)}
}

func encodeInput(in protocol.Input) *pb.Input {
	return &pb.Input{Path: []byte(in.Path), Source: []byte(in.Source), Target: []byte(in.Target),
		Languages: encodeLanguages(in.Languages), References: mapSlice(in.References, toBytes)}
}

func decodeInput(in *pb.Input) protocol.Input {
	return protocol.Input{Path: string(in.Path), Source: string(in.Source), Target: string(in.Target),
		Languages: decodeLanguages(in.Languages), References: mapSlice(in.References, toString)}
}

func encodeModel(r protocol.TranslateRequest) *pb.Model {
	return &pb.Model{Engine: r.Engine, Dir: []byte(r.Model), Languages: encodeLanguages(r.Languages),
		Options: encodeValues(r.Options), Nbest: int32(r.NBest), Threads: int32(r.Threads)}
}

func decodeModel(m *pb.Model) protocol.TranslateRequest {
	return protocol.TranslateRequest{Engine: m.Engine, Model: string(m.Dir), Languages: decodeLanguages(m.Languages),
		Options: decodeValues(m.Options), NBest: int(m.Nbest), Threads: int(m.Threads)}
}

func encodeNBest(list []protocol.Hypothesis) *pb.NBest {
	feature := func(f protocol.Feature) *pb.Feature { return &pb.Feature{Name: f.Name, Values: f.Values} }
	return &pb.NBest{Hypotheses: mapSlice(list, func(h protocol.Hypothesis) *pb.Hypothesis {
		return &pb.Hypothesis{Text: h.Text, Score: h.Score, Features: mapSlice(h.Features, feature)}
	})}
}

func decodeNBest(list *pb.NBest) []protocol.Hypothesis {
	feature := func(f *pb.Feature) protocol.Feature { return protocol.Feature{Name: f.Name, Values: f.Values} }
	return mapSlice(list.Hypotheses, func(h *pb.Hypothesis) protocol.Hypothesis {
		return protocol.Hypothesis{Text: h.Text, Score: h.Score, Features: mapSlice(h.Features, feature)}
	})
}

func encodeNeeds(n protocol.Needs) *pb.Needs {
	return &pb.Needs{Entropy: n.Entropy, Logits: n.Logits, Teacher: n.Teacher, TeacherLogits: n.TeacherLogits, Penalty: n.Penalty}
}

func decodeNeeds(n *pb.Needs) protocol.Needs {
	return protocol.Needs{Entropy: n.GetEntropy(), Logits: n.GetLogits(), Teacher: n.GetTeacher(),
		TeacherLogits: n.GetTeacherLogits(), Penalty: n.GetPenalty()}
}

func encodeLosses(uses []protocol.LossUse) *pb.LossUses {
	return &pb.LossUses{Uses: mapSlice(uses, func(u protocol.LossUse) *pb.LossUse {
		return &pb.LossUse{Kind: u.Kind, Weight: u.Weight, Options: encodeValues(u.Options), Given: u.Given, Inputs: u.Inputs,
			Needs: encodeNeeds(u.Needs), Native: u.Native, Identity: u.Identity, Program: encodeProgram(u.Program)}
	})}
}

func decodeLosses(uses *pb.LossUses) []protocol.LossUse {
	return mapSlice(uses.GetUses(), func(u *pb.LossUse) protocol.LossUse {
		return protocol.LossUse{Kind: u.Kind, Weight: u.Weight, Options: decodeValues(u.Options), Given: u.Given, Inputs: u.Inputs,
			Needs: decodeNeeds(u.Needs), Native: u.Native, Identity: u.Identity, Program: decodeProgram(u.Program)}
	})
}

func encodeProgram(p protocol.Program) *pb.Program {
	program := &pb.Program{Name: p.Name, Command: mapSlice(p.Command, toBytes), Dir: []byte(p.Dir), Timeout: int64(p.Timeout)}
	for path, stamp := range p.Stamps {
		program.Stamps = append(program.Stamps, &pb.Stamp{Path: []byte(path), Size: stamp.Size, Modified: stamp.Modified})
	}
	return program
}

func decodeProgram(p *pb.Program) protocol.Program {
	program := protocol.Program{Name: p.GetName(), Command: mapSlice(p.GetCommand(), toString), Dir: string(p.GetDir()),
		Timeout: time.Duration(p.GetTimeout())}
	if len(p.GetStamps()) > 0 {
		program.Stamps = map[string]protocol.Stamp{}
	}
	for _, stamp := range p.GetStamps() {
		program.Stamps[string(stamp.Path)] = protocol.Stamp{Size: stamp.Size, Modified: stamp.Modified}
	}
	return program
}

func encodeError(err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*protocol.OptionError](err); ok {
		detail := &pb.OptionError{Key: fault.Key, Reason: valid(fault.Reason)}
		if s, err := status.New(codes.InvalidArgument, valid(fault.Error())).WithDetails(detail); err == nil {
			return s.Err()
		}
	}
	if _, full := errors.AsType[*protocol.GPUMemoryError](err); full {
		return status.Error(codes.Aborted, valid(err.Error()))
	}
	return status.Error(codes.Unknown, valid(err.Error()))
}

func decodeError(s *status.Status) error {
	if s.Code() == codes.Aborted {
		return &protocol.GPUMemoryError{Reason: s.Message()}
	}
	for _, detail := range s.Details() {
		if fault, ok := detail.(*pb.OptionError); ok {
			return &protocol.OptionError{Key: fault.Key, Reason: fault.Reason}
		}
	}
	return errors.New(s.Message())
}
