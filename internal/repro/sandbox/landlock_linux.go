//go:build amd64 || arm64 || riscv64 || loong64

package sandbox

import (
	"os"
	"syscall"
	"unsafe"
)

// From include/uapi/linux/landlock.h.
const (
	sysLandlockCreateRuleset = 444
	sysLandlockAddRule       = 445
	sysLandlockRestrictSelf  = 446

	accessWriteFile   = 1 << 1
	accessReadFile    = 1 << 2
	accessVersion1    = 1<<13 - 1 // executing, reading, writing, making and removing
	accessRefer       = 1 << 13
	accessTruncate    = 1 << 14
	accessResolveUnix = 1 << 16
	accessRead        = 1<<0 | accessReadFile
	accessReadDir     = 1 << 3

	landlockRefers    = 2
	landlockTruncates = 3
	landlockUnix      = 9
)

func landlockVersion() int {
	const askVersion = 1
	version, _, errno := syscall.RawSyscall(sysLandlockCreateRuleset, 0, 0, askVersion)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// restrictFiles leaves p.Dir writable and the rest readable. Devices are left out,
// since opening one can be an effect: it arms a watchdog or takes a terminal's input.
func restrictFiles(p plan) error {
	handled := uint64(accessVersion1 &^ accessReadDir)
	for version, access := range map[int]uint64{landlockRefers: accessRefer, landlockTruncates: accessTruncate, landlockUnix: accessResolveUnix} {
		if p.Landlock >= version {
			handled |= access
		}
	}
	ruleset, _, errno := syscall.RawSyscall(sysLandlockCreateRuleset, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	if err := grant(ruleset, p.Dir, handled); err != nil {
		return err
	}

	// A grant that fails, as for a dangling link, only makes the fence tighter.
	roots, _ := os.ReadDir("/")
	for _, root := range roots {
		if root.Name() != "dev" {
			grant(ruleset, "/"+root.Name(), accessRead)
		}
	}
	grant(ruleset, "/dev/shm", accessRead)
	grant(ruleset, "/dev/null", accessReadFile|accessWriteFile)
	for _, device := range []string{"/dev/zero", "/dev/random", "/dev/urandom"} {
		grant(ruleset, device, accessReadFile)
	}
	_, _, errno = syscall.RawSyscall(sysLandlockRestrictSelf, ruleset, 0, 0)
	return errorOf(errno)
}

func grant(ruleset uintptr, path string, access uint64) error {
	const (
		openPath        = 0x200000
		rulePathBeneath = 1
	)
	fd, err := syscall.Open(path, openPath|syscall.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd)
	rule := struct {
		access uint64
		parent int32
	}{access, int32(fd)}
	_, _, errno := syscall.RawSyscall6(sysLandlockAddRule, ruleset, rulePathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return errorOf(errno)
}
