package plan

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-mt/tandem/core/parallel"
	"github.com/tandem-mt/tandem/core/store"
)

const textFile = "text.txt"

// text is a side of a corpus, a file or a model folder that comes from outside. Steps never read the user's
// file: they read a plain copy in the store, named by its hash, so that they see exactly what their keys were made from.
type text struct {
	id    string
	name  string // for messages
	path  string // of its file, or of a model folder's manifest; empty for a dataset
	lines lines
	dir   string            // of a model folder, which has no lines
	blame func(error) error // adds the place in the config

	unfetched bool // a dataset that a dry run leaves unread

	needed bool
	notice string // what reading it left out
	count  int
	file   store.File            // of the plain copy
	files  map[string]store.File // of a model folder
}

func (t *text) key() string { return store.Hash([]any{"text", t.file.Digest, t.files}) }

// text returns the artifact for a text, which is read once however often it is named.
func (b *builder) text(t *text) Artifact {
	if b.texts[t.id] == nil {
		b.texts[t.id] = t
		b.unread = append(b.unread, t)
		if t.path != "" && !slices.Contains(b.plan.Inputs, t.path) {
			b.plan.Inputs = append(b.plan.Inputs, t.path)
		}
	}
	return Artifact{text: b.texts[t.id]}
}

// copy writes the text in plain form, and returns its hash and its number of lines.
func (t *text) copy(ctx context.Context, w io.Writer) (file store.File, count int, err error) {
	hash, blank := sha256.New(), true
	count, err = copyLines(ctx, io.MultiWriter(hash, w), func(emit func([]byte) error) error {
		return t.lines(func(line []byte) error {
			blank = blank && len(bytes.TrimSpace(line)) == 0
			file.Size += int64(len(line)) + 1
			return emit(line)
		})
	})
	if err == nil && blank {
		err = fmt.Errorf("%s holds no text", t.name)
	}
	file.Digest = hex.EncodeToString(hash.Sum(nil))
	return file, count, err
}

// readTexts checks and hashes every text of the config, and then makes the checks that need their sizes.
func (b *builder) readTexts(threads int) error {
	errs := make([]error, len(b.unread)) // the first in the config is reported, whichever is found first
	err := parallel.For(b.ctx, threads, len(b.unread), func(_, i int) error {
		if t := b.unread[i]; t.dir != "" {
			t.files, errs[i] = copyFolder(b.ctx, t.dir, "")
		} else if !t.unfetched {
			t.file, t.count, errs[i] = t.copy(b.ctx, io.Discard)
		}
		return b.ctx.Err()
	})
	if err != nil {
		return err
	}
	for i, err := range errs {
		if err != nil {
			return b.unread[i].blame(err)
		} else if notice := b.unread[i].notice; notice != "" {
			b.plan.Notices = append(b.plan.Notices, notice)
		}
	}
	for _, check := range b.checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Import copies into the store those texts of the plan that it lacks.
func (p *Plan) Import(ctx context.Context, st *store.Store, threads int) error {
	return parallel.For(ctx, threads, len(p.texts), func(_, i int) error {
		t := p.texts[i]
		return st.Ensure(ctx, t.key(), t.name, func(dir string) error { return t.store(ctx, dir) })
	})
}

func (t *text) store(ctx context.Context, dir string) (err error) {
	var file store.File
	var files map[string]store.File
	if t.dir != "" {
		files, err = copyFolder(ctx, t.dir, dir)
	} else {
		err = writeFile(filepath.Join(dir, textFile), func(w io.Writer) (err error) {
			file, _, err = t.copy(ctx, w)
			return err
		})
	}
	if err != nil {
		return err
	} else if file != t.file || !maps.Equal(files, t.files) {
		return fmt.Errorf("%s changed while it was being read; run again", t.name)
	}
	return nil
}
