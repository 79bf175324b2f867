// Package machine finds what the server takes from the machine that it runs on.
package machine

import (
	"os"
	"strconv"
	"strings"
)

// Memory returns the bytes of memory that the machine has, or its control group if that is less.
func Memory() int64 {
	memory := physicalMemory()
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup" + ownGroup() + "/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // if it is missing, or says "max", there is no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
			memory = min(memory, limit)
		}
	}
	return memory
}

func ownGroup() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(string(groups), "0::")
	path, _, _ = strings.Cut(path, "\n")
	return path
}

// assumedMemory is for a machine that does not say.
const assumedMemory = 4 << 30
