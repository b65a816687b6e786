package main

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/tandem-mt/tandem/plugins/sdk"
	"github.com/tandem-mt/tandem/plugins/sdk/conformance"
)

func needShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
}

func TestTranslate(t *testing.T) {
	needShell(t)
	values := map[string]string{"MODEL": "my model", "TARGET_LANG": "en"}
	got, err := translator{[]string{"sh", "-c", `sed "s/^/$0 $TARGET_LANG: /"`, "$MODEL"}, values}.Translate(t.Context(), []string{"a", "b"})
	if err != nil || len(got) != 2 || got[1][0].Text != "my model en: b" {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = translator{[]string{"sh", "-c", "echo no licence >&2; exit 3"}, values}.Translate(t.Context(), []string{"a"})
	if want := "sh: exit status 3\nno licence"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestConformance(t *testing.T) {
	needShell(t)
	conformance.Test(t, sdk.NewService(component()), map[string]any{"translate": []any{"tr", "a-z", "A-Z"}}, map[string]any{
		"training":  []any{"sh", "-c", `head -n 1 "$TARGET" > "$MODEL/favourite"`},
		"translate": []any{"sh", "-c", `set -e; while read -r line; do cat "$MODEL/favourite"; done`},
	})
}
