package synthetic

import (
	"embed"
	"slices"
	"strings"
)

// A word list is sections of comma-separated entries, the most frequent first. In an entry, _ is a
// space, and | separates English synonyms.
//
//	[noun CLASS owned?]      GENDER SINGULAR PLURAL ENGLISH/PLURAL?
//	[compound CLASS HEADS]   MODIFIER ENGLISH
//	[adjective CLASS]        GERMAN ENGLISH STEM?
//	[phrase USE]             GERMAN ENGLISH
//	[place]                  PREPOSITION ENGLISH CLASS
//	[verb ASPECT SUBJECT GOVERNMENT OBJECTS RECIPIENT?]
//	                         PARTICLE|INFINITIVE THIRD-PERSON PARTICIPLE ENGLISH/PAST?/PARTICIPLE? GOVERNMENT?
//
// The gender is m, f, n or w (weak masculine), with + if there is a feminine in -in. The plural is
// a word, a -suffix, or 0 for none. A participle marked + takes "sein". Government is A or D, after
// PREPOSITION+ if there is one. The aspect says what a verb admits: a state nothing, an event
// times and modal verbs, an act manner and place too.
//
//go:embed words
var wordLists embed.FS

type noun struct {
	gender           gender
	weak             bool
	singular, plural string // German; no plural for a mass noun
	english          string
}

type class struct {
	nouns      []noun
	adjectives []word
	owned      bool // takes possessives
}

// word is an adjective, a preposition or a fixed phrase.
type word struct {
	de, en string
	extra  string // an adjective's irregular stem; the class that a preposition takes
}

type verb struct {
	particle, infinitive, third, participle string
	withSein                                bool
	english                                 string
	preposition                             string
	governs                                 nounCase
}

// frame is verbs that take the same arguments.
type frame struct {
	aspect, subject, recipient string
	objects                    []string
	verbs                      []verb
}

type lexicon struct {
	classes   map[string]*class
	phrases   map[string][]word
	places    []word
	frames    []*frame // each once for every verb in it
	reporting []verb
}

func loadLexicon(domain string) *lexicon {
	l := &lexicon{classes: map[string]*class{}, phrases: map[string][]word{}}
	for _, name := range []string{"common", domain} {
		content, _ := wordLists.ReadFile("words/" + name + ".txt")
		for _, section := range strings.Split(string(content), "[")[1:] {
			header, body, _ := strings.Cut(section, "]")
			var entries [][]string
			for entry := range strings.SplitSeq(body, ",") {
				entries = append(entries, append(strings.Fields(entry), "")) // the optional last field
			}
			l.add(append(strings.Fields(header), ""), entries)
		}
	}
	return l
}

func (l *lexicon) add(header []string, entries [][]string) {
	switch name := header[1]; header[0] {
	case "noun":
		l.classes[name] = &class{nouns: nouns(entries), owned: header[2] == "owned"}
	case "compound":
		l.classes[name].addCompounds(words(entries), strings.Split(header[2], ","))
	case "adjective":
		l.classes[name].adjectives = words(entries)
	case "phrase":
		l.phrases[name] = words(entries)
	case "place":
		l.places = words(entries)
	case "verb":
		if name == "report" {
			l.reporting = verbs(entries, "")
			return
		}
		f := &frame{aspect: name, subject: header[2], objects: strings.Split(header[4], ","), recipient: header[5], verbs: verbs(entries, header[3])}
		l.frames = append(l.frames, slices.Repeat([]*frame{f}, len(f.verbs))...)
	}
}

func words(entries [][]string) []word {
	var list []word
	for _, e := range entries {
		list = append(list, word{e[0], e[1], e[2]})
	}
	return list
}

func nouns(entries [][]string) []noun {
	var list, feminines []noun
	for _, e := range entries {
		n := noun{gender(max(0, strings.IndexByte("mfn", e[0][0]))), e[0][0] == 'w', e[1], e[2], e[3]}
		if suffix, ok := strings.CutPrefix(n.plural, "-"); ok {
			n.plural = n.singular + suffix
		} else if n.plural == "0" {
			n.plural = ""
		}
		list = append(list, n)
		if strings.HasSuffix(e[0], "+") {
			she := strings.TrimSuffix(n.singular, "e") + "in"
			feminines = append(feminines, noun{feminine, false, she, she + "nen", n.english})
		}
	}
	return append(list, feminines...)
}

func (c *class) addCompounds(modifiers []word, heads []string) {
	for _, modifier := range modifiers {
		for _, head := range heads {
			n := c.nouns[slices.IndexFunc(c.nouns, func(n noun) bool { return n.singular == head })]
			n.singular, n.plural = modifier.de+strings.ToLower(n.singular), modifier.de+strings.ToLower(n.plural)
			first, _, _ := strings.Cut(n.english, "|")
			n.english = modifier.en + "_" + strings.ReplaceAll(first, "/", "/"+modifier.en+"_")
			c.nouns = append(c.nouns, n)
		}
	}
}

func verbs(entries [][]string, government string) []verb {
	var list []verb
	for _, e := range entries {
		v := verb{infinitive: e[0], third: e[1], english: e[3], governs: accusative}
		if particle, infinitive, ok := strings.Cut(e[0], "|"); ok {
			v.particle, v.infinitive = particle, infinitive
		}
		v.participle, v.withSein = strings.CutPrefix(e[2], "+")
		governs := government
		if e[4] != "" {
			governs = e[4]
		}
		if preposition, _, ok := strings.Cut(governs, "+"); ok {
			v.preposition = preposition
		}
		if strings.HasSuffix(governs, "D") {
			v.governs = dative
		}
		list = append(list, v)
	}
	return list
}
