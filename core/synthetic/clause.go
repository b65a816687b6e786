package synthetic

type tense string

const (
	present tense = "present"
	perfect tense = "perfect"
	future  tense = "future" // or a modal verb
)

// clause holds the parts that German and English put in different orders.
type clause struct {
	subject nounPhrase
	time    both

	finite, particle, middle, nonFinite string // German

	auxiliary, verb string // English as in a question: "does", "open"
	inflected       string // the two as in a statement: "opens"
	rest            string
}

// second is a German main clause, with the verb in second place.
func (c clause) second() string {
	return join(c.subject.de, c.finite, c.time.de, c.middle, c.particle, c.nonFinite)
}

// inverted is a German main clause after something else has taken the first place.
func (c clause) inverted() string {
	return join(c.finite, c.subject.de, c.time.de, c.middle, c.particle, c.nonFinite)
}

// final is a German subordinate clause, with the verb last.
func (c clause) final() string {
	return join(c.subject.de, c.time.de, c.middle, c.nonFinite, c.particle+c.finite)
}

func (c clause) statement() string { return join(c.subject.en, c.inflected, c.rest, c.time.en) }

func (c clause) question() string { return join(c.auxiliary, c.subject.en, c.verb, c.rest, c.time.en) }

func (g *grammar) sentence() both {
	t := []tense{present, present, perfect, perfect, future}[g.random.IntN(5)]
	kind := g.random.IntN(100)
	if kind < 10 {
		c, opener := g.clause(t, false), zipf(g, []both{{}, {"warum", "why"}})
		return both{finish(join(opener.de, c.inverted()), "?"), finish(join(opener.en, c.question()), "?")}
	}
	c := g.clause(t, g.chance(12))
	var s both
	switch {
	case kind < 55:
		s = g.simple(c)
	case kind < 67:
		speaker, v := g.subject("person"), zipf(g, g.reporting)
		says := conjugate(g.synonym(v.english))
		s = both{
			join(speaker.de, choose(speaker.third, v.third, v.infinitive), ", dass", c.final()),
			join(speaker.en, choose(speaker.third, says.third, says.base), g.synonym("that|"), c.statement()),
		}
	case kind < 92:
		s = g.subordinate(c, t)
	default:
		other, and := g.clause(t, false), zipf(g, []both{{"und", "and"}, {", aber", ", but|but"}})
		s = both{join(c.second(), and.de, other.second()), join(c.statement(), g.synonym(and.en), other.statement())}
	}
	return both{finish(s.de, "."), finish(s.en, ".")}
}

// simple is a main clause, perhaps with its time first or with a relative clause on its subject.
func (g *grammar) simple(c clause) both {
	if time := c.time; time.de != "" && g.chance(50) {
		english := c.statement()
		if c.time = (both{}); g.chance(80) {
			english = join(time.en, c.statement())
		}
		return both{join(time.de, c.inverted()), english}
	}
	if f := g.frame(); c.subject.class == f.subject && g.chance(30) {
		pronoun := c.subject
		pronoun.both = both{definiteArticle(nominative, pronoun.gender), choose(isHuman(f.subject), "who", "that")}
		relative := g.verbClause(f, pronoun, zipf(g, []tense{perfect, present}), false)
		c.subject.both = both{join(c.subject.de, ",", relative.final(), ","), join(c.subject.en, relative.statement())}
	}
	return both{c.second(), c.statement()}
}

func (g *grammar) subordinate(main clause, t tense) both {
	conjunction := zipf(g, []both{{"weil", "because"}, {"obwohl", "although|even though"}})
	if t != perfect && g.chance(40) {
		conjunction, t = both{"wenn", "if"}, present
	}
	sub := g.clause(t, g.chance(12))
	de, en := join(conjunction.de, sub.final()), join(g.synonym(conjunction.en), sub.statement())
	if g.chance(30) {
		return both{join(de, ",", main.inverted()), join(en, ",", main.statement())}
	}
	return both{join(main.second(), ",", de), join(main.statement(), en)}
}

func (g *grammar) frame() *frame { return g.frames[g.random.IntN(len(g.frames))] }

func (g *grammar) clause(t tense, negated bool) clause {
	f := g.frame()
	if g.chance(12) {
		return g.copula(zipf(g, f.objects), t, negated)
	}
	return g.verbClause(f, g.subject(f.subject), t, negated)
}

// copula says that something has a quality.
func (g *grammar) copula(className string, t tense, negated bool) clause {
	c := clause{subject: g.nounPhrase(className, role{definite: true})}
	c.finite, c.auxiliary = choose(c.subject.third, "ist", "sind"), choose(c.subject.third, "is", "are")
	if t == perfect {
		c.finite, c.auxiliary = choose(c.subject.third, "war", "waren"), choose(c.subject.third, "was", "were")
	}
	var degree both
	if negated {
		degree = both{"nicht", "not"}
	} else if g.chance(40) {
		degree = g.phrase("degree")
	}
	a := zipf(g, g.classes[className].adjectives)
	c.inflected, c.middle, c.rest = c.auxiliary, join(degree.de, a.de), join(degree.en, g.synonym(a.en))
	return c
}

func (g *grammar) verbClause(f *frame, subject nounPhrase, t tense, negated bool) clause {
	v, c := zipf(g, f.verbs), clause{subject: subject}
	if f.aspect == "state" && t == future {
		t = present
	}
	if f.aspect != "state" && g.chance(35) {
		c.time = g.phrase(string(t))
	}
	g.addVerb(&c, v, t, negated)

	direct := v.preposition == ""
	object := g.nounPhrase(zipf(g, f.objects), role{nounCase: v.governs, definite: negated && !direct, negated: negated})
	var recipient, manner, place both
	c.rest = object.en
	if f.recipient != "" {
		recipient = g.nounPhrase(f.recipient, role{nounCase: dative, definite: true}).both
		c.rest = choose(g.chance(75), join(recipient.en, object.en), join(object.en, "to", recipient.en))
	}
	if f.aspect == "act" && !negated {
		if g.chance(15) {
			manner = g.phrase("manner")
		}
		if g.chance(30) {
			place = g.place()
		}
	}
	c.rest = join(c.rest, manner.en, place.en)
	not := choose(negated && object.definite, "nicht", "")
	if object.definite && direct { // what is known comes first
		c.middle = join(recipient.de, object.de, not, manner.de, place.de)
	} else {
		c.middle = join(recipient.de, not, manner.de, place.de, withPreposition(v.preposition, object.de))
	}
	return c
}

// addVerb conjugates v in both languages.
func (g *grammar) addVerb(c *clause, v verb, t tense, negated bool) {
	agree := func(singular, other string) string { return choose(c.subject.third, singular, other) }
	english := conjugate(g.synonym(v.english))
	c.auxiliary, c.verb = agree("does", "do"), english.base
	switch t {
	case present:
		c.finite, c.particle = agree(v.third, v.infinitive), v.particle
		c.inflected = agree(english.third, english.base)
	case perfect:
		c.finite, c.nonFinite = choose(v.withSein, agree("ist", "sind"), agree("hat", "haben")), v.particle+v.participle
		if c.time.de == "" && g.chance(20) {
			c.auxiliary, c.verb = agree("has", "have"), english.participle
		} else {
			c.auxiliary, c.inflected = "did", english.past
		}
	case future:
		modals := [][3]string{{"wird", "werden", "will"}, {"will", "wollen", ""}, {"kann", "können", "can"}, {"sollte", "sollten", "should"}, {"muss", "müssen", "must"}}
		if negated { // "muss nicht" is not "must not"
			modals = modals[:len(modals)-1]
		}
		modal := modals[g.random.IntN(len(modals))]
		c.finite, c.nonFinite = agree(modal[0], modal[1]), v.particle+v.infinitive
		if modal[2] == "" {
			c.verb, c.inflected = join("want to", english.base), join(agree("wants", "want"), "to", english.base)
		} else {
			c.auxiliary = modal[2]
		}
	}
	if negated {
		c.inflected = join(choose(c.auxiliary == "can", "cannot", c.auxiliary+" not"), c.verb)
	} else if c.inflected == "" {
		c.inflected = join(c.auxiliary, c.verb)
	}
}
