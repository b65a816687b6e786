//go:build !linux && !darwin

package machine

import (
	"os"
	"time"
)

// FinalPeakMemory is unknown on this system.
func FinalPeakMemory(*os.ProcessState) int64 { return 0 }

// ThreadTime is unknown on this system.
func ThreadTime() time.Duration { return 0 }
