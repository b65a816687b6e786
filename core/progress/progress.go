// Package progress lets long computations say how far they are.
package progress

// Func receives the units of a stage that are done and their total, which is 0 if unknown.
// It is safe for concurrent use and cheap enough to call a few hundred times a second.
type Func func(stage string, done, total int64)

// Report calls f unless it is nil.
func (f Func) Report(stage string, done, total int64) {
	if f != nil {
		f(stage, done, total)
	}
}
