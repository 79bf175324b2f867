//go:build !linux

package peer

import "os/exec"

// dieWithParent has no way to do that here.
func dieWithParent(*exec.Cmd) {}
