package marian

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/download"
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
	err := download.File(ctx, url, path, download.Options{MaxBytes: maxDownload, Patience: h.Patience, Started: func(size int64) {
		if h.Log != nil {
			h.Log.Info("downloading", "url", url, "bytes", size)
		}
	}})
	switch status, _ := errors.AsType[download.Status](err); status {
	case http.StatusNotFound:
		return errNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w: the model does not exist or is not public", err)
	}
	return err
}
