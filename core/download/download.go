// Package download saves a file from an HTTP server, within limits on its size and on silence.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// Status is the error for an answer other than 200 OK.
type Status int

func (s Status) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

// Options are the settings of File.
type Options struct {
	MaxBytes int64
	Patience time.Duration    // how long the server may send nothing; default a minute
	Started  func(size int64) // unless nil, called once the server has agreed; -1 is an unknown size
}

// File saves what url holds at path. It leaves no part of a transfer that fails.
func File(ctx context.Context, url, path string, o Options) error {
	patience := cmp.Or(o.Patience, time.Minute)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %s", patience)) })
	defer idle.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity") // or a .gz file might be decompressed on the way
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer response.Body.Close()
	tooLarge := fmt.Errorf("it is larger than the limit of %d bytes", o.MaxBytes)
	switch {
	case response.StatusCode != http.StatusOK:
		return Status(response.StatusCode)
	case response.ContentLength > o.MaxBytes:
		return tooLarge
	case o.Started != nil:
		o.Started(response.ContentLength)
	}

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, watchdog{idle, patience}), http.MaxBytesReader(nil, response.Body, o.MaxBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = tooLarge
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the transfer was cut short")
	} else if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		os.Remove(path)
	}
	return err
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
