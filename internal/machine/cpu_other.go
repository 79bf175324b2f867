//go:build !unix

package machine

import "time"

// CPUTime returns how much the process has used, or 0 if that is not known.
func CPUTime() time.Duration { return 0 }
