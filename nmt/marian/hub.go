package marian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// maxDownload is far above the largest Marian models, which have about 1 GiB.
const maxDownload = 16 << 30

var (
	hubName     = regexp.MustCompile(`^\w[\w.-]*/\w[\w.+-]*$`)
	errNotFound = errors.New("the server has no such file")
)

// IsHubName reports whether name has the form OWNER/MODEL.
func IsHubName(name string) bool { return hubName.MatchString(name) }

// Hub is a server of models with Hugging Face's addresses.
type Hub struct {
	Endpoint string        // default: $HF_ENDPOINT, or else https://huggingface.co
	Patience time.Duration // how long the server may send nothing; default a minute
	Log      *slog.Logger  // may be nil
}

// Download saves what Import needs of a public model in a folder that exists. It fetches no weights
// if the model's settings are refused.
func (h Hub) Download(ctx context.Context, name, dir string) error {
	if !IsHubName(name) {
		return fmt.Errorf("%q is no name of the form OWNER/MODEL", name)
	}
	endpoint := strings.TrimSuffix(cmp.Or(h.Endpoint, os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	fetch := func(file string) error {
		url := endpoint + "/" + name + "/resolve/main/" + file
		if err := h.fetch(ctx, url, filepath.Join(dir, file)); err != nil {
			return fmt.Errorf("download %s: %w", url, err)
		}
		return nil
	}
	for _, file := range []string{configFile, generationFile, tokenizerFile} {
		if err := fetch(file); err != nil && (file == configFile || !errors.Is(err, errNotFound)) {
			return err
		}
	}
	_, configErr := readTransformersConfig(dir)
	tokenizer, err := readTokenizerConfig(dir)
	if err := cmp.Or(configErr, err); err != nil {
		return err
	}
	files := []string{vocabularyFile, sourceSubwordsFile, targetSubwordsFile}
	if tokenizer.separate {
		files = append(files, targetVocabularyFile)
	}
	for _, file := range files {
		if err := fetch(file); err != nil {
			return err
		}
	}
	if err := fetch(safetensorsFile); !errors.Is(err, errNotFound) {
		return err
	}
	return fetch(pickleFile)
}

func (h Hub) fetch(ctx context.Context, url, path string) error {
	patience := cmp.Or(h.Patience, time.Minute)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %s", patience)) })
	defer idle.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch status := response.StatusCode; status {
	case http.StatusOK:
	case http.StatusNotFound:
		return errNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the server answered %d: the model does not exist or is not public", status)
	default:
		return fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
	if h.Log != nil {
		h.Log.Info("downloading", "url", url, "bytes", response.ContentLength)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, watchdog{idle, patience}), http.MaxBytesReader(nil, response.Body, maxDownload))
	return cmp.Or(context.Cause(ctx), err, file.Close())
}

// watchdog puts off a timer with each write.
type watchdog struct {
	timer    *time.Timer
	patience time.Duration
}

func (w watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	return len(p), nil
}
