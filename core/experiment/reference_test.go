package experiment

import (
	"errors"
	"os"
	"testing"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/protocol"
)

// refused checks that a config is a mistake whose message has the given parts, and that nothing ran.
func (l *lab) refused(text string, set []string, parts ...string) {
	l.Helper()
	err := Run(l.Context(), l.options(text, set...))
	if _, ok := errors.AsType[*config.Error](err); !ok || len(l.plugin.ran) > 0 {
		l.Fatalf("%q: got %v after running %q", set, err, l.plugin.ran)
	}
	l.contains(err.Error(), parts...)
}

func TestASystemOptionTakesAModelFolder(t *testing.T) {
	l := newLab(t)
	l.run(oneSystem)
	for _, name := range []string{"saved", "moved"} {
		if err := os.CopyFS(l.path(name), os.DirFS(l.path("out/systems/a/model"))); err != nil {
			t.Fatal(err)
		}
	}
	child := oneSystem + "keep = 0\nparent = \"saved\"\n"
	l.equal(l.run(child), "engine")
	l.equal(l.plugin.referents["parent"], protocol.Referent{Languages: protocol.Languages{Source: "de", Target: "en"}, Engine: "memo"})
	l.equal(l.run(child, "system.a.parent=moved"), "") // the same contents

	l.write("saved/target", "uno\ntwo\nthree\nfour\n")
	l.equal(l.run(child), "decode engine metric")
	l.equal(l.read("out/systems/a/test.txt"), "uno\ntwo\nthree\nfour\n")

	l.refused(child, []string{"system.a.parent=b"}, "there is no [system.b] and no folder", `the nearest is "a"`)
	l.refused(child, []string{"system.a.parent=out"}, "is not a model folder")
	l.write("saved/model.json", `{"format": 99}`)
	l.refused(child, nil, "system.a.parent", "upgrade Tandem")
}

func TestAFileOptionIsKeyedByItsText(t *testing.T) {
	l := newLab(t)
	l.write("words.txt", "a\nb\n")
	withFile := oneSystem + "words = \"words.txt\"\n"
	l.run(withFile)
	l.equal(l.read("out/systems/a/model/words"), "a\nb\n")
	l.write("other.txt", "\uFEFFa\r\nb")
	l.equal(l.run(withFile, "system.a.words=other.txt"), "")
	l.write("words.txt", "a\nc\n")
	l.equal(l.run(withFile), "decode engine")

	l.refused(withFile, []string{"system.a.words=none.txt"}, "system.a.words", "none.txt")
	l.write("words.txt", "a\n\xff\n")
	l.contains(Run(t.Context(), l.options(withFile)).Error(), "system.a.words", "words.txt:2")
}
