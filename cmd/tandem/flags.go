package main

import (
	"errors"
	"log/slog"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"
)

// maxThreads is far above the cores of any one machine.
const maxThreads = 4096

// usageError marks a mistake in the command line or the config, as opposed to a failure of the work.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// threadCount is the value of --threads. Setting it also limits the Go scheduler.
type threadCount int

func (t *threadCount) String() string { return strconv.Itoa(int(*t)) }
func (t *threadCount) Type() string   { return "int" }

func (t *threadCount) Set(value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > maxThreads {
		return errors.New("want a whole number from 1 to " + strconv.Itoa(maxThreads))
	}
	*t = threadCount(n)
	runtime.GOMAXPROCS(n)
	return nil
}

// threadsFlag adds --threads to cmd.
func threadsFlag(cmd *cobra.Command) *int {
	threads := runtime.GOMAXPROCS(0)
	cmd.Flags().Var((*threadCount)(&threads), "threads", "number of cores to use")
	return &threads
}

// logger writes a stand-alone command's notices to standard error.
func logger(cmd *cobra.Command) *slog.Logger {
	withoutTime := func(groups []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey && len(groups) == 0 {
			return slog.Attr{}
		}
		return attr
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{ReplaceAttr: withoutTime}))
}
