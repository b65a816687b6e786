package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/internal/fixture"
)

func write(t *testing.T, kind protocol.Kind, language string) string {
	t.Helper()
	project := Project{Kind: kind, Name: "copy_2", Language: language, Dir: filepath.Join(t.TempDir(), "my project")}
	if err := project.Write(); err != nil {
		t.Fatal(err)
	}
	return project.Dir
}

func run(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "PYTHONPATH=")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", command, err, output)
	}
}

// The templates are packages with tests of their own, so one is enough to try the copy of the SDK.
func TestGoProjectStandsAlone(t *testing.T) {
	for _, kind := range protocol.Kinds() {
		dir := write(t, kind, Go)
		if main, err := os.ReadFile(filepath.Join(dir, "main.go")); err != nil || strings.Contains(string(main), placeholder) {
			t.Errorf("%s: %v\n%s", kind, err, main)
		}
	}
	run(t, write(t, protocol.Loss, Go), "go", "test", "-vet=off")
}

func TestPythonProjectsStandAlone(t *testing.T) {
	python := fixture.Python(t, "grpc, numpy, google.protobuf")
	for _, kind := range protocol.Kinds() {
		run(t, write(t, kind, Python), python, "-m", "unittest")
	}
}
