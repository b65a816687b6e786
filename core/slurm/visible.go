package slurm

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-mt/tandem/core/protocol"
)

// inputSizes lists the files that a task reads.
func inputSizes(task protocol.Task) (map[string]int64, error) {
	sizes := map[string]int64{}
	for _, in := range task.Inputs {
		for _, root := range append([]string{in.Path, in.Source, in.Target}, in.References...) {
			if root == "" {
				continue
			}
			err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
				if err == nil && !info.IsDir() {
					sizes[path] = info.Size()
				}
				return err
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return sizes, nil
}

// awaitFiles waits until this machine sees files that another has written, at their full sizes. Relative paths start from dir.
func awaitFiles(ctx context.Context, dir string, sizes map[string]int64, latency time.Duration) error {
	deadline := time.Now().Add(latency)
	for name, size := range sizes {
		for path := filepath.Join(dir, name); !visible(path, size); {
			if time.Now().After(deadline) {
				host, _ := os.Hostname()
				return fmt.Errorf("%s did not appear on %s within %s; the store must be on a shared file system, and a slow one needs a larger executor.latency_seconds",
					path, host, latency)
			} else if err := sleep(ctx, min(latency/10, time.Second)); err != nil {
				return err
			}
			for parent := path; parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
				if file, err := os.Open(filepath.Dir(parent)); err == nil { // which has NFS look at the folder again
					file.Close()
				}
			}
		}
	}
	return nil
}

// visible opens the file, since NFS answers a plain stat from its cache.
func visible(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Size() == size
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
