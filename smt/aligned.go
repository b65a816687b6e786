package smt

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/tandem-mt/tandem/align"
	"github.com/tandem-mt/tandem/core/corpus"
	"github.com/tandem-mt/tandem/core/text"
	"github.com/tandem-mt/tandem/smt/osm"
	"github.com/tandem-mt/tandem/smt/phrase"
)

// alignedPairs yields the pairs of a prepared corpus with their links. Each reuses the slices of the one before.
func alignedPairs(prepared, aligned string) iter.Seq2[osm.Pair, error] {
	return func(yield func(osm.Pair, error) bool) {
		if err := readAligned(preparedText(prepared), filepath.Join(aligned, linksFile), yield); err != nil {
			yield(osm.Pair{}, err)
		}
	}
}

func readAligned(sentences corpus.Parallel, linksPath string, yield func(osm.Pair, error) bool) error {
	file, err := corpus.Open(linksPath)
	if err != nil {
		return err
	}
	defer file.Close()
	unequal := fmt.Errorf("%s and %s differ in their number of lines", linksPath, sentences.Source)
	var p osm.Pair
	for pair, err := range sentences.Pairs() {
		if err != nil {
			return err
		} else if !file.Scan() {
			return cmp.Or(file.Err(), unequal)
		}
		p = osm.Pair{Source: text.AppendFields(p.Source[:0], pair.Source), Target: text.AppendFields(p.Target[:0], pair.Target), Links: p.Links[:0]}
		links, err := align.ParseLinks(file.Text())
		if max(len(p.Source), len(p.Target)) > phrase.MaxSentence {
			err = fmt.Errorf("a pair of %d and %d words is over the limit of %d", len(p.Source), len(p.Target), phrase.MaxSentence)
		}
		for _, l := range links {
			if int(l.Source) >= len(p.Source) || int(l.Target) >= len(p.Target) {
				err = fmt.Errorf("link %d-%d lies outside a pair of %d and %d words", l.Source, l.Target, len(p.Source), len(p.Target))
			}
			p.Links = append(p.Links, phrase.Link{Source: uint16(l.Source), Target: uint16(l.Target)})
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", linksPath, file.Line(), err)
		} else if !yield(p, nil) {
			return nil
		}
	}
	if file.Scan() {
		return unequal
	}
	return file.Err()
}

// blocks numbers the words of a corpus, and cuts it into blocks that each lie within one of its parts.
// Those have the given numbers of pairs.
func blocks(pairs iter.Seq2[osm.Pair, error], parts []int) iter.Seq2[*phrase.Corpus, error] {
	return func(yield func(*phrase.Corpus, error) bool) {
		block := phrase.NewCorpus(text.NewVocab(), text.NewVocab())
		var source, target []int32
		domain, inDomain := 0, 0
		for pair, err := range pairs {
			for ; domain+1 < len(parts) && inDomain == parts[domain]; inDomain = 0 {
				domain++
			}
			if block.Len() == batchSize || block.Domain != domain {
				if !yield(block, nil) {
					return
				}
				block = phrase.NewCorpus(block.Source, block.Target)
			}
			source, target = encode(source[:0], block.Source, pair.Source), encode(target[:0], block.Target, pair.Target)
			if err = cmp.Or(err, block.Add(source, target, pair.Links)); err != nil {
				yield(nil, err)
				return
			}
			block.Domain, inDomain = domain, inDomain+1
		}
		yield(block, nil)
	}
}

func encode(ids []int32, vocab *text.Vocab, words []string) []int32 {
	for _, word := range words {
		ids = append(ids, vocab.Add(word))
	}
	return ids
}
