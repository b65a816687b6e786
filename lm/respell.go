package lm

// Respell returns a model with the same scores whose tokens are spelt as a function says. It shares
// m's memory, and is usable until m is closed. Where several tokens would get one spelling, the first
// that changed gets it and the others have underscores added.
func (m *Model) Respell(spell func(token string) string) (*Model, error) {
	tokens, taken := make([]string, m.vocab.len()-markers), map[string]bool{}
	for _, changed := range []bool{true, false} {
		for i := range tokens {
			old := m.Token(markers + Word(i))
			if token := spell(old); (token != old) == changed {
				for taken[token] {
					token += "_"
				}
				tokens[i], taken[token] = token, true
			}
		}
	}
	vocab, err := newVocabulary(tokens)
	if err != nil {
		return nil, err
	}
	return &Model{layout: m.layout, vocab: vocab, levels: m.levels}, nil
}
