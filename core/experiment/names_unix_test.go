//go:build unix

package experiment

import "testing"

func TestOutputWithLineBreakInItsNameIsScored(t *testing.T) {
	l := newLab(t)
	for _, name := range []string{"a", "b\nc"} {
		l.write("sent/"+name+".txt", l.read("test.en"))
	}
	l.run(corpora + "[system.sent]\nengine = 'files'\noutputs = 'sent/{name}.txt'")
	l.equal(len(l.rows()), 2)
	l.equal(l.exists("out/systems/sent/name=b%0Ac/test.txt"), true)
}
