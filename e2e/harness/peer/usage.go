package peer

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// CPUTime returns the time that the process has spent on a core, to a hundredth of a second. It needs Linux.
func (p *Process) CPUTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	const userTimeField = 11 // after the name
	var user, system time.Duration
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	_, err = fmt.Sscan(strings.Join(fields[userTimeField:], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}

// PeakMemory returns the most bytes that the process has had resident. It needs Linux.
func (p *Process) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	var kibibytes int64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10, err
}
