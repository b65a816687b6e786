package datasets

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tarball packs names and contents in turn. A content that starts with "->" is a link.
func tarball(t *testing.T, files ...string) []byte {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	for file := range slices.Chunk(files, 2) {
		if target, isLink := strings.CutPrefix(file[1], "->"); isLink {
			must(t, archive.WriteHeader(&tar.Header{Name: file[0], Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		must(t, archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := io.WriteString(archive, file[1])
		must(t, err)
	}
	must(t, errors.Join(archive.Close(), packed.Close()))
	return out.Bytes()
}

func zipped(t *testing.T, files ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		must(t, err)
		_, err = io.WriteString(w, file[1])
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

// serve returns an empty cache whose mirror is a local server, and the count of its requests.
func serve(t *testing.T, handler http.HandlerFunc) (Cache, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return Cache{Dir: filepath.Join(t.TempDir(), "data"), Mirror: server.URL}, &requests
}

func send(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

func toy(file, sum string) Set {
	return Set{Name: "toy/a", From: []Download{{"https://toy.invalid/" + file, sum}}, Files: []string{"set/de", "set/en"}}
}

func texts(t *testing.T, cache Cache, set Set) string {
	t.Helper()
	data, err := cache.Open(t.Context(), set)
	must(t, err)
	var all []string
	for _, field := range data.Fields {
		lines, err := field.Lines()
		must(t, err)
		all = append(all, field.Name+"="+strings.Join(lines, "|"))
	}
	return strings.Join(all, " ")
}

func TestDownloadsOnceThroughARedirect(t *testing.T) {
	archive := tarball(t, "./set/de", "eins\n", "set/en", "one\n", "set/fr", "un\n")
	cache, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/toy.invalid/x.tgz" {
			http.Redirect(w, r, "/moved", http.StatusFound)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some servers label a .tgz
		send(archive)(w, r)
	})
	set := toy("x.tgz", fmt.Sprintf("%x", md5.Sum(archive)))
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			if _, err := cache.Open(t.Context(), set); err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()
	set.Files[1] = "set/fr" // another pair, from the same archive
	if got := texts(t, cache, set); got != "src=eins ref=un" || requests.Load() != 2 {
		t.Errorf("got %s after %d requests", got, requests.Load())
	}
}

func TestBadDownloadsLeaveNothing(t *testing.T) {
	files := []string{"set/de", "eins\n", "set/en", "one\n"}
	good, huge := tarball(t, files...), strings.Repeat("a", 48<<20)
	cut := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(good)))
		send(good[:len(good)/2])(w, r)
	}
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<12))
		}
	}
	for _, test := range []struct {
		set     Set
		handler http.HandlerFunc
		want    string
	}{
		{toy("x.tgz", ""), http.NotFound, "404 Not Found; to work offline, save that file as"},
		{toy("x.tgz", ""), cut, "cut short"},
		{toy("x.tgz", ""), send(good[:len(good)-4]), "unexpected EOF"},
		{toy("x.tgz", "00"), send(good), "should be 00"},
		{toy("x.zip", ""), send([]byte("<html>Please log in")), "not a valid zip"},
		{toy("x.tgz", ""), send(tarball(t, append(files, "a/../../../../out", "x")...)), "leaves the archive's folder"},
		{toy("x.tgz", ""), send(tarball(t, "/out", "x")), "leaves the archive's folder"},
		{toy("x.zip", ""), send(zipped(t, append(files, `..\out`, "x")...)), "leaves the archive's folder"},
		{toy("x.tgz", ""), send(tarball(t, "set/de", "->../../out")), "not a regular file"},
		{toy("x.tgz", ""), send(tarball(t, "other", huge)), "200 times its size"},
		{toy("x.zip", ""), send(zipped(t, "set/de", huge)), "200 times its size"},
		{toy("x.tgz", ""), endless, "larger than the limit"},
		{toy("x.tgz", ""), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "sent nothing for"},
		{toy("x.tgz", ""), func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) }, "10 redirects"},
	} {
		cache, _ := serve(t, test.handler)
		if cache.MaxBytes = 1 << 20; test.want == "sent nothing for" {
			cache.Patience = 20 * time.Millisecond
		}
		if _, err := cache.Open(t.Context(), test.set); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
		must(t, filepath.WalkDir(filepath.Dir(cache.Dir), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && entry.Name() != ".lock" {
				t.Errorf("%s: %s is left", test.want, path)
			}
			return err
		}))
	}
}

func TestOfflineFolder(t *testing.T) {
	cache, requests := serve(t, http.NotFound)
	t.Setenv("TANDEM_DATA", t.TempDir())
	cache.Dir = ""
	archive := tarball(t, "x.tsv", "1\teins\tone\n2\tzwei\t\n")
	set := toy("x.tgz", fmt.Sprintf("%x", md5.Sum(archive)))
	set.Files = []string{"1:x.tsv", "2:x.tsv"}
	saved := filepath.Join(os.Getenv("TANDEM_DATA"), "toy", "a", "raw", "toy_a.x.tgz")
	must(t, errors.Join(os.MkdirAll(filepath.Dir(saved), 0o777), os.WriteFile(saved, archive[1:], 0o666)))
	if _, err := cache.Open(t.Context(), set); err == nil || !strings.Contains(err.Error(), "MD5") {
		t.Errorf("a damaged archive gave %v", err)
	}
	must(t, os.WriteFile(saved, archive, 0o666))
	if got := texts(t, cache, set); got != "src=eins|zwei ref=one|" || requests.Load() != 0 {
		t.Errorf("got %s after %d requests", got, requests.Load())
	}
}

func TestOPUS(t *testing.T) {
	archive := zipped(t, "README", "", "Books.de-en.de", "eins\n", "Books.de-en.en", "one\n")
	cache, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/object.pouta.csc.fi/OPUS-Books/v1/moses/de-en.txt.zip" {
			send(archive)(w, r)
		}
	})
	set, err := Find("opus/Books/v1", "en", "de")
	must(t, err)
	if got := texts(t, cache, set); got != "src=one ref=eins" {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{"opus/Books", "opus/../v1", "opus/Books/v1/x"} {
		if _, err := Find(name, "en", "de"); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestSingleFiles(t *testing.T) {
	cache, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, filepath.Ext(r.URL.Path)) })
	set := Set{Name: "toy", From: []Download{{URL: "https://toy.invalid/a.de"}, {URL: "https://toy.invalid/a.en"}}, Files: []string{"a.de", "a.en"}}
	if got := texts(t, cache, set); got != "src=.de ref=.en" {
		t.Errorf("got %s", got)
	}
}

func TestEveryDownloadOfTheCatalogueHasAChecksum(t *testing.T) {
	directions := 0
	for _, entry := range List() {
		for _, pair := range entry.Pairs() {
			source, target, _ := strings.Cut(pair, "-")
			set, err := Find(entry.Name, source, target)
			must(t, err)
			if directions++; set.References() < 1 || slices.ContainsFunc(set.From, func(d Download) bool { return len(d.MD5) != 32 }) {
				t.Errorf("%s: %+v", pair, set)
			}
		}
	}
	if directions < 400 {
		t.Errorf("only %d directions", directions)
	}
}
