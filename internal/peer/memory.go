package peer

import (
	"fmt"
	"os"
	"strings"
)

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

// ResetPeakMemory makes the peak what is resident now, and returns that.
func (p *Process) ResetPeakMemory() (int64, error) {
	const resetPeak = "5"
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.PID()), []byte(resetPeak), 0); err != nil {
		return 0, err
	}
	return p.PeakMemory()
}
