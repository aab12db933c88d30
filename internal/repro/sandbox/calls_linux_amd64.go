package sandbox

import "syscall"

const (
	sysSendmmsg      = 307
	sysGetcpu        = 309
	sysRenameat2     = 316
	sysGetrandom     = 318
	sysMembarrier    = 324
	sysCopyFileRange = 326
	sysStatx         = 332
	sysRseq          = 334
)

func auditArch() uint32 { return 0xc000003e }

var (
	archPrivateCalls = []uint32{
		syscall.SYS_ARCH_PRCTL, syscall.SYS_STAT, syscall.SYS_LSTAT, syscall.SYS_FSTAT, syscall.SYS_NEWFSTATAT,
		syscall.SYS_ACCESS, syscall.SYS_READLINK, syscall.SYS_GETDENTS, syscall.SYS_PIPE, syscall.SYS_DUP2,
		syscall.SYS_POLL, syscall.SYS_SELECT, syscall.SYS_PAUSE, syscall.SYS_ALARM, syscall.SYS_TIME,
		syscall.SYS_GETPGRP, syscall.SYS_GETRLIMIT, syscall.SYS_SETRLIMIT, syscall.SYS_EPOLL_CREATE, syscall.SYS_EPOLL_WAIT,
		sysSendmmsg, sysGetcpu, sysGetrandom, sysMembarrier, sysCopyFileRange, sysStatx, sysRseq,
	}
	archAttributeCalls = []uint32{syscall.SYS_CHMOD, syscall.SYS_CHOWN, syscall.SYS_LCHOWN, syscall.SYS_UTIME, syscall.SYS_UTIMES, syscall.SYS_FUTIMESAT}
	archNameCalls      = []uint32{
		syscall.SYS_CREAT, syscall.SYS_MKDIR, syscall.SYS_RMDIR, syscall.SYS_UNLINK, syscall.SYS_LINK,
		syscall.SYS_SYMLINK, syscall.SYS_RENAME, syscall.SYS_RENAMEAT, sysRenameat2,
	}

	// openCalls maps each call to the position of its flags.
	openCalls = map[uint32]uint32{syscall.SYS_OPEN: 1, syscall.SYS_OPENAT: 2}
)
