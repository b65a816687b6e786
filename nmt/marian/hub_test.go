package marian

import (
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/tandem-mt/tandem/core/subword"
)

// serve offers a folder as the model owner/toy. A handler in special answers for the file of its name.
func serve(t *testing.T, dir string, special map[string]http.HandlerFunc) string {
	mux := http.NewServeMux()
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(dir))))
	mux.HandleFunc("/owner/toy/resolve/main/", func(w http.ResponseWriter, r *http.Request) {
		if name := path.Base(r.URL.Path); special[name] != nil {
			special[name](w, r)
		} else {
			http.Redirect(w, r, "/files/"+name, http.StatusFound)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestDownload(t *testing.T) {
	c := toyModel(toyArchitecture(), subword.BPE)
	from, to := exported(t, c), t.TempDir()
	t.Setenv("HF_ENDPOINT", serve(t, from, map[string]http.HandlerFunc{generationFile: http.NotFound})+"/")
	check(Hub{}.Download(t.Context(), "owner/toy", to))
	sameOutput(t, must(Import(to)), c)

	wantError(t, Hub{}.Download(t.Context(), "owner/other", t.TempDir()), "owner/other/resolve/main/config.json: the server has no such file")
	wantError(t, Hub{}.Download(t.Context(), "../toy", t.TempDir()), "OWNER/MODEL")

	for want, weights := range map[string]http.HandlerFunc{
		"pytorch_model.bin: the server has no such file": http.NotFound,
		"not public": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"cut short":  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
	} {
		hub := Hub{Endpoint: serve(t, from, map[string]http.HandlerFunc{safetensorsFile: weights})}
		wantError(t, hub.Download(t.Context(), "owner/toy", t.TempDir()), want)
	}
	silent := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	hub := Hub{Endpoint: serve(t, from, map[string]http.HandlerFunc{configFile: silent}), Patience: 50 * time.Millisecond}
	wantError(t, hub.Download(t.Context(), "owner/toy", t.TempDir()), "sent nothing")

	setKey(configFile, "model_type", "bert")(from)
	to = t.TempDir()
	if wantError(t, Hub{}.Download(t.Context(), "owner/toy", to), "model_type"); exists(to, safetensorsFile) {
		t.Error("fetched the weights of a model that is refused")
	}
}
