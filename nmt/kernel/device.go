package kernel

import "errors"

// Device is an accelerator. Its String is its name, for logs.
type Device interface {
	// New returns a back end whose products have operands of a precision: "fp32", "bf16", or "auto" for the fastest.
	New(precision string) (Backend, error)
	String() string
}

// ErrOutOfMemory is the cause of a Fault of Alloc.
var ErrOutOfMemory = errors.New("out of memory")

// Fault is what a back end panics with if its device fails. The back end is of no use after that.
type Fault struct{ Err error }

func (f Fault) Error() string { return f.Err.Error() }
func (f Fault) Unwrap() error { return f.Err }

// AsFault returns the cause of a panic if it is a Fault, and otherwise goes on panicking.
func AsFault(cause any) Fault {
	fault, ok := cause.(Fault)
	if !ok {
		panic(cause)
	}
	return fault
}
