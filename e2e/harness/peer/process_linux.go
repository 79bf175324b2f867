package peer

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a server from outliving a test that has been killed.
func dieWithParent(command *exec.Cmd) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
