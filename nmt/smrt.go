package nmt

// Khayrallah, Thompson, Post and Koehn, "Simulated Multiple Reference Training Improves Low-Resource
// Machine Translation" (2020).

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tandem-mt/tandem/nmt/internal/search"
	"github.com/tandem-mt/tandem/nmt/network"
)

// samplingBatch is the most references that are paraphrased at once.
const samplingBatch = 256

// smrt draws paraphrases.
type smrt struct {
	SMRTOptions
	decoder   *network.Decoder
	read      func(reference []int32) []int32 // spells it as the paraphraser's source
	longest   int                             // source that the paraphraser can be trusted with
	maxLength int                             // of a paraphrase
}

func (s SMRT) join(_ context.Context, o *objective, weight float64) (err error) {
	switch {
	case o.smrt != nil:
		return &network.SettingError{Key: "loss", Reason: "may hold smrt only once"}
	case !(s.Probability >= 0 && s.Probability <= 1):
		return &network.SettingError{Key: "loss.probability", Reason: "must be 0 to 1"}
	case s.TopK < 1 || s.TopK > MaxBeam:
		return &network.SettingError{Key: "loss.top_k", Reason: fmt.Sprint("must be 1 to ", MaxBeam)}
	}
	o.nll, o.hasLoss, o.settings = o.nll+weight, true, append(o.settings, fmt.Sprintf("%+v", s.SMRTOptions))
	if err := o.checkTeacher("paraphraser", s.Paraphraser); err != nil || weight == 0 {
		return err
	}
	o.smrt = &smrt{
		SMRTOptions: s.SMRTOptions, read: respell(o.Vocabularies.Target, s.Paraphraser.Vocabularies.Source),
		longest: min(s.Paraphraser.longestPart(), maxPieces/3), maxLength: o.Options.MaxLength,
	}
	if s.Distribution {
		o.smrt.decoder, err = network.NewDecoder(o.backend, o.addTeacher(s.Paraphraser, weight, nil))
	} else {
		o.smrt.decoder, err = network.NewDecoder(o.backend, s.Paraphraser.bind(o.backend, maxPieces+1))
	}
	return err
}

// paraphrase replaces some of a batch's targets, and moves those pairs to its front. It also returns
// their references, as the paraphraser read them. A pair keeps its reference if that is longer than the
// paraphraser's training sentences, or if the paraphrase does not end in time.
func (s *smrt) paraphrase(ctx context.Context, in network.Batch, random *rand.Rand) (out network.Batch, references [][]int32, err error) {
	var chosen []int
	var sources [][]int32
	for i, target := range in.Targets {
		if random.Float64() < s.Probability {
			if source := s.read(target); len(source) > 0 && len(source) <= s.longest {
				chosen, sources = append(chosen, i), append(sources, source)
			}
		}
	}
	sampling := search.Sampling{TopK: 1, Temperature: 1, Seed: random.Uint64()}
	if s.Sample {
		sampling.TopK = s.TopK
	}
	var samples [][]search.Result
	for part := range slices.Chunk(sources, samplingBatch) {
		results, err := search.Sample(ctx, s.decoder, part, search.Options{Size: 1, MaxLengthRatio: 2}, sampling)
		if err != nil {
			return out, nil, fmt.Errorf("the paraphraser: %w", err)
		}
		samples = append(samples, results...)
	}
	add := func(i int, target []int32) { out.Append(in.Sources[i], target, in.Weights[i], in.Numbers[i]) }
	replaced := make([]bool, len(in.Targets))
	for j, i := range chosen {
		if sample := samples[j][0]; sample.Finished() && len(sample.Tokens) <= s.maxLength+1 {
			add(i, sample.Tokens[:len(sample.Tokens)-1])
			replaced[i], references = true, append(references, sources[j])
		}
	}
	for i, target := range in.Targets {
		if !replaced[i] {
			add(i, target)
		}
	}
	return out, references, nil
}
