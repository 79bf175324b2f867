//go:build unix

package machine

import (
	"syscall"
	"time"
)

// CPUTime returns how much the process has used, or 0 if that is not known.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
