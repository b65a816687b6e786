package main

import (
	"errors"
	"log/slog"
	"reflect"
	"runtime"
	"strconv"
	"strings"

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

// addOptionFlags gives cmd a flag for each field of a tagged options struct, and returns their names.
func addOptionFlags(cmd *cobra.Command, options any) (names []string) {
	flags := cmd.Flags()
	for field, value := range reflect.ValueOf(options).Elem().Fields() {
		name, help := strings.ReplaceAll(field.Tag.Get("toml"), "_", "-"), field.Tag.Get("help")
		if choices := field.Tag.Get("choices"); choices != "" {
			help += ": " + strings.ReplaceAll(choices, ",", ", ")
		}
		pointer := value.Addr()
		if value.Kind() == reflect.String {
			pointer = pointer.Convert(reflect.TypeFor[*string]())
		}
		switch p := pointer.Interface().(type) {
		case *string:
			flags.StringVar(p, name, *p, help)
		case *int:
			flags.IntVar(p, name, *p, help)
		case *float64:
			flags.Float64Var(p, name, *p, help)
		case *bool:
			flags.BoolVar(p, name, *p, help)
		}
		names = append(names, name)
	}
	return names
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
