// Package parallel spreads work over goroutines so that results do not depend on their number.
package parallel

import (
	"context"
	"iter"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Threads resolves a thread setting: zero or less means every core that the process may use.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls do for each i in [0, n) and returns the first error.
// Calls with the same worker, which is below Threads(threads), never overlap.
func For(ctx context.Context, threads, n int, do func(worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(Threads(threads), n) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(worker, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Map applies do to each item and passes the results to emit in the order of the items.
// Only a few items for each thread are in flight, so items may be an endless stream; make them
// batches when do is cheap. Workers are as in For, and calls of emit never overlap.
func Map[In, Out any](ctx context.Context, threads int, items iter.Seq2[In, error],
	do func(worker int, item In) (Out, error), emit func(Out) error,
) error {
	type job struct {
		item   In
		result chan Out
	}
	threads = Threads(threads)
	group, ctx := errgroup.WithContext(ctx)
	jobs := make(chan job, 4*threads)
	results := make(chan chan Out, 4*threads)

	group.Go(func() error {
		defer close(jobs)
		defer close(results)
		for item, err := range items {
			if err != nil {
				return err
			}
			result := make(chan Out, 1)
			if !send(ctx, results, result) || !send(ctx, jobs, job{item, result}) {
				return ctx.Err()
			}
		}
		return nil
	})
	for worker := range threads {
		group.Go(func() error {
			for j := range jobs {
				if err := ctx.Err(); err != nil {
					return err
				}
				out, err := do(worker, j.item)
				if err != nil {
					return err
				}
				j.result <- out
			}
			return nil
		})
	}
	group.Go(func() error {
		for result := range results {
			select {
			case out := <-result:
				if err := emit(out); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
