//go:build unix

package worker

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tandem-mt/tandem/core/launcher"
)

func TestAKilledAttemptsLinkIsRemoved(t *testing.T) {
	steps := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	attempt := func(step string) string {
		link, _, err := Worker{Plugin: &launcher.Plugin{}, Temp: filepath.Join(steps, step)}.makeTemp()
		if err != nil {
			t.Fatal(err)
		}
		return link
	}
	for link, stays := range map[string]bool{attempt("running"): true, attempt("killed"): false, attempt("killed"): true} {
		if _, err := os.Lstat(link); (err == nil) != stays {
			t.Errorf("%s: got %v", link, err)
		}
	}
}
