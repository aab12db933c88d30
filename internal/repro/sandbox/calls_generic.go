//go:build linux && (arm64 || riscv64 || loong64)

package sandbox

import (
	"runtime"
	"syscall"
)

// From include/uapi/asm-generic/unistd.h, which these architectures share.
const (
	sysRenameat      = 38
	sysFstatat       = 79
	sysFstat         = 80
	sysGetrlimit     = 163
	sysSetrlimit     = 164
	sysGetcpu        = 168
	sysSendmmsg      = 269
	sysRenameat2     = 276
	sysGetrandom     = 278
	sysMembarrier    = 283
	sysCopyFileRange = 285
	sysStatx         = 291
	sysRseq          = 293
)

func auditArch() uint32 {
	return map[string]uint32{"arm64": 0xc00000b7, "riscv64": 0xc00000f3, "loong64": 0xc0000102}[runtime.GOARCH]
}

var (
	archPrivateCalls = []uint32{
		sysFstatat, sysFstat, sysGetrlimit, sysSetrlimit, sysGetcpu, sysSendmmsg,
		sysGetrandom, sysMembarrier, sysCopyFileRange, sysStatx, sysRseq,
	}
	archAttributeCalls []uint32
	archNameCalls      = []uint32{sysRenameat, sysRenameat2}

	// openCalls maps each call to the position of its flags.
	openCalls = map[uint32]uint32{syscall.SYS_OPENAT: 2}
)
