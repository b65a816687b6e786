package weights

// A pickle is a program for a stack machine (see Python's pickletools). This one builds plain data
// only: a name of a class or function stays a name, and a call is answered by the callback.

import (
	"bytes"
	"errors"
	"fmt"
)

// maxOperations is far above the 40 or so that a tensor takes.
const maxOperations = 1 << 20

var errCutShort = errors.New("the file is cut short")

// cursor reads bytes. Past the end it returns nothing and sets err.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) take(n int) (taken []byte) {
	if n < 0 || n > len(c.rest) {
		c.rest, c.err = nil, errCutShort
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

// uint reads a little-endian number, of which only the low bits may fit.
func (c *cursor) uint(size int) (n int) {
	for i, b := range c.take(size) {
		n |= int(b) << (8 * i)
	}
	return n
}

func (c *cursor) line() string {
	line := c.take(bytes.IndexByte(c.rest, '\n'))
	c.take(1)
	return string(line)
}

// The values of a pickle are these, nil, bool, int, string, and what the callbacks return.
type (
	global string // "module.name"
	tuple  []any
	list   struct{ items []any }
	dict   struct{ items []any } // keys and values in turn
)

type unpickler struct {
	*cursor
	// call stands in for a call of a global, and persistent for a reference to data outside the pickle.
	call       func(function global, args tuple) (any, error)
	persistent func(id any) (any, error)

	stack []any
	marks []int // heights of the stack
	memo  map[int]any
}

// load reads one pickle, of protocol 2 to 5.
func (u *unpickler) load() (any, error) {
	u.stack, u.marks, u.memo = nil, nil, map[int]any{}
	for range maxOperations {
		op := u.uint(1)
		if op == '.' { // STOP
			return u.pop(1)[0], u.err
		} else if u.err == nil {
			u.step(op)
		}
		if u.err != nil {
			return nil, u.err
		}
	}
	return nil, fmt.Errorf("the pickle has over %d operations", maxOperations)
}

func (u *unpickler) step(op int) {
	switch op {
	case 0x80: // PROTO
		u.take(1)
	case 0x95: // FRAME
		u.take(8)
	case '(': // MARK
		u.marks = append(u.marks, len(u.stack))
	case 'N':
		u.push(nil)
	case 0x88, 0x89: // NEWTRUE, NEWFALSE
		u.push(op == 0x88)
	case 'K': // BININT1
		u.push(u.uint(1))
	case 'M': // BININT2
		u.push(u.uint(2))
	case 'J': // BININT
		u.push(int(int32(u.uint(4))))
	case 0x8a: // LONG1, which is never negative in a checkpoint
		u.push(u.uint(u.uint(1)))
	case 'X', 'T': // BINUNICODE, BINSTRING
		u.push(string(u.take(u.uint(4))))
	case 0x8c, 'U': // SHORT_BINUNICODE, SHORT_BINSTRING
		u.push(string(u.take(u.uint(1))))
	case ')': // EMPTY_TUPLE
		u.push(tuple{})
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		u.push(u.pop(op - 0x84))
	case 't': // TUPLE
		u.push(u.popToMark())
	case ']': // EMPTY_LIST
		u.push(&list{})
	case '}': // EMPTY_DICT
		u.push(&dict{})
	case 'a': // APPEND
		u.extend(u.pop(1))
	case 's': // SETITEM
		u.extend(u.pop(2))
	case 'e', 'u': // APPENDS, SETITEMS
		u.extend(u.popToMark())
	case 'q': // BINPUT
		u.memo[u.uint(1)] = u.top()
	case 'r': // LONG_BINPUT
		u.memo[u.uint(4)] = u.top()
	case 0x94: // MEMOIZE
		u.memo[len(u.memo)] = u.top()
	case 'h': // BINGET
		u.push(u.memo[u.uint(1)])
	case 'j': // LONG_BINGET
		u.push(u.memo[u.uint(4)])
	case 'c': // GLOBAL
		u.pushGlobal(u.line(), u.line())
	case 0x93: // STACK_GLOBAL
		names := u.pop(2)
		u.pushGlobal(as[string](u, names[0]), as[string](u, names[1]))
	case 'b': // BUILD sets attributes, such as a state dictionary's _metadata
		u.pop(1)
	case 'R': // REDUCE
		call := u.pop(2)
		if function, args := as[global](u, call[0]), as[tuple](u, call[1]); u.err == nil {
			u.answer(u.call(function, args))
		}
	case 'Q': // BINPERSID
		u.answer(u.persistent(u.pop(1)[0]))
	default:
		u.fail(fmt.Errorf("the pickle has the operation %#02x, which a file of plain tensors does not need", op))
	}
}

var errMalformed = errors.New("the pickle is damaged")

func (u *unpickler) fail(err error) {
	if u.err == nil {
		u.err = err
	}
}

// as returns value as a T, or fails u.
func as[T any](u *unpickler, value any) T {
	typed, ok := value.(T)
	if !ok {
		u.fail(errMalformed)
	}
	return typed
}

func (u *unpickler) push(value any) { u.stack = append(u.stack, value) }

func (u *unpickler) pushGlobal(module, name string) {
	u.push(global(fmt.Sprintf("%.80s.%.80s", module, name)))
}

func (u *unpickler) answer(value any, err error) {
	u.push(value)
	u.fail(err)
}

// pop returns n values even if it fails.
func (u *unpickler) pop(n int) tuple {
	values := make(tuple, n)
	if n > len(u.stack) {
		u.fail(errMalformed)
		return values
	}
	copy(values, u.stack[len(u.stack)-n:])
	u.stack = u.stack[:len(u.stack)-n]
	return values
}

func (u *unpickler) top() any {
	value := u.pop(1)[0]
	u.push(value)
	return value
}

func (u *unpickler) popToMark() tuple {
	last := len(u.marks) - 1
	if last < 0 || u.marks[last] > len(u.stack) {
		u.fail(errMalformed)
		return nil
	}
	height := u.marks[last]
	u.marks = u.marks[:last]
	return u.pop(len(u.stack) - height)
}

func (u *unpickler) extend(items tuple) {
	switch container := u.top().(type) {
	case *list:
		container.items = append(container.items, items...)
	case *dict:
		container.items = append(container.items, items...)
	default:
		u.fail(errMalformed)
	}
}
