package machine

import "runtime"

var cores = runtime.GOMAXPROCS(0)

// Cores returns how many goroutines could run at once when the process began.
func Cores() int { return cores }
