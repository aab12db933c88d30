package tightloop

import "syscall"

func exits() {
	for {
		syscall.RawSyscall(syscall.SYS_EXIT, 1, 0, 0)
	}
}
