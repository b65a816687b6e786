package lattice

import (
	"bufio"
	"fmt"
	"io"
)

// WriteFST writes the lattice as an acceptor in OpenFst's text format, for the tropical semiring: a line
// "from to token cost" for each token, then the final state. A cost is minus a score, and stands at an
// arc's first token. An arc without tokens has the label <eps>, and a token of that spelling
// becomes &lt;eps&gt;. Nothing is written if there is no path.
func (l *Lattice) WriteFST(w io.Writer) error {
	out, inner := bufio.NewWriter(w), l.Nodes()
	for _, a := range l.arcs {
		tokens, from, cost := a.Tokens, a.From, 0-a.Score
		if len(tokens) == 0 {
			tokens = []string{"<eps>"}
		}
		for i, token := range tokens {
			to := a.To
			if i < len(tokens)-1 {
				to, inner = inner, inner+1
			}
			if token == "<eps>" && len(a.Tokens) > 0 {
				token = "&lt;eps&gt;"
			}
			fmt.Fprintf(out, "%d\t%d\t%s\t%.7g\n", from, to, token, cost)
			from, cost = to, 0
		}
	}
	if l.Nodes() > 0 {
		fmt.Fprintln(out, l.End())
	}
	return out.Flush()
}
