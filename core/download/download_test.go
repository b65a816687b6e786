package download

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/cut":
			w.Header().Set("Content-Length", "9")
		case "/announced":
			w.Header().Set("Content-Length", "10")
		}
		_, _ = io.WriteString(w, "12345")
		w.(http.Flusher).Flush()
		switch r.URL.Path {
		case "/large":
			_, _ = io.WriteString(w, "67890")
		case "/stalled":
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	for name, want := range map[string]string{
		"whole": "", "missing": "404 Not Found", "cut": "cut short",
		"announced": "limit of 9 bytes", "large": "limit of 9 bytes", "stalled": "sent nothing",
	} {
		path, o := filepath.Join(t.TempDir(), name), Options{MaxBytes: 9}
		if name == "stalled" {
			o.Patience = 50 * time.Millisecond
		}
		err := File(t.Context(), server.URL+"/"+name, path, o)
		content, absent := os.ReadFile(path)
		if want == "" && (err != nil || string(content) != "12345") ||
			want != "" && (err == nil || !strings.Contains(err.Error(), want) || absent == nil) {
			t.Errorf("%s: got %q and error %v, want error %q", name, content, err, want)
		}
	}
}
