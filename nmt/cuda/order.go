//go:build tandemcuda

package cuda

// This file orders a list's commands. A kernel of a small model leaves much of the GPU idle, so work that
// nothing soon waits for, the gradients of weights, goes to a second branch of the graph. That branch follows
// whatever came before each of its commands, and the main one waits for it only where their memory overlaps.

// #include "args.h"
import "C"

import "slices"

// maxAside bounds the accesses of the second branch that the main one has not waited for.
const maxAside = 32

// access is memory that a command reads or writes: width bytes in every stride, from start to before end.
type access struct {
	start, end, stride, width uint64
	writes                    bool
	command                   int32 // counted from 1
}

func (a access) clashes(b access) bool {
	if !a.writes && !b.writes || a.end <= b.start || b.end <= a.start {
		return false
	} else if a.start > b.start {
		a, b = b, a
	}
	if a.stride != b.stride {
		return true
	}
	apart := (b.start - a.start) % a.stride // two groups of columns of one matrix
	return apart < a.width || apart+b.width > a.stride
}

func clash(some, others []access) bool {
	return slices.ContainsFunc(some, func(a access) bool { return slices.ContainsFunc(others, a.clashes) })
}

// order holds the accesses that later commands must respect.
type order struct {
	next  []access // of the command that is being described
	last  []access // of the last command
	aside []access // of the second branch, oldest first
}

// branch says where a command runs.
type branch int32

const (
	onMain branch = iota
	aside
)

// note adds commands that together make the accesses since the last call.
func (b *Backend) note(on branch, commands ...command) {
	first := len(b.commands)
	for _, c := range commands {
		c.branch = on
		b.commands = append(b.commands, c)
	}
	b.last = b.last[:0]
	b.account(first)
}

// account settles the pending accesses, of the commands from first on.
func (b *Backend) account(first int) {
	if c := &b.commands[first]; c.branch == aside {
		for _, a := range b.next {
			a.command = int32(len(b.commands))
			b.aside = append(b.aside, a)
		}
	} else {
		for i := len(b.aside) - 1; i >= 0; i-- {
			if i < len(b.aside)-maxAside || slices.ContainsFunc(b.next, b.aside[i].clashes) {
				c.after = b.aside[i].command
				b.aside = slices.DeleteFunc(b.aside, func(a access) bool { return a.command <= c.after })
				break
			}
		}
	}
	b.last, b.next = append(b.last, b.next...), b.next[:0]
}

// maxCopies bounds the copies that share a launch.
const maxCopies = 16

// noteCopy lets a copy share the launch of those just before it, if it is independent of them. A recurrence makes several each time step.
func (b *Backend) noteCopy(on branch, args C.CopyArgs, g grid) {
	if n := len(b.commands) - 1; n >= 0 && b.commands[n].threads > 0 && b.commands[n].function == b.device.numbers["copyRows"] {
		if c := &b.commands[n]; c.branch == on && c.y < maxCopies && !clash(b.next, b.last) {
			c.x, c.y, b.arguments = max(c.x, int32(g.x)), c.y+1, appendArguments(b.arguments, args)
			b.account(n)
			return
		}
	}
	launchOn(b, on, "copyRows", g, args)
}
