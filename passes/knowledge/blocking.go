package knowledge

import (
	"go/types"
	"strings"
)

// A Block is a way in which a call keeps its thread while it waits.
// Source: entersyscall and retake in runtime/proc.go, cgocall in
// runtime/cgocall.go, and newFile in os/file_unix.go, Go 1.26.
type Block uint8

const (
	NoBlock      Block = iota
	FileSystem         // the poller covers neither paths nor regular files
	Descriptor         // a raw system call, unless its descriptor is non-blocking
	Kernel             // a system call whose purpose is to wait
	ChildProcess       // wait4 or waitid
	Cgo
	LockedThread   // from this call on, any wait keeps the thread
	UnlockedThread // it ends that
	Sleeps         // it keeps the thread only if that is locked
)

func blockTable(groups map[Block]string) map[string]Block {
	table := map[string]Block{}
	for block, names := range groups {
		for name := range strings.FieldsSeq(names) {
			table[name] = block
		}
	}
	return table
}

// blockingSyscalls has the names in lower case, so that it serves for the
// functions of syscall and x/sys as well as for their SYS_ constants.
var blockingSyscalls = blockTable(map[Block]string{
	FileSystem: `fstatfs lstat open openat pread pwrite stat statfs`,
	Descriptor: `accept accept4 connect read recvfrom recvmsg`,
	Kernel: `clock_nanosleep clocknanosleep epoll_wait epollwait fcntlflock fdatasync flock fsync lockfileex msgrcv msync
		nanosleep pause poll ppoll pselect pselect6 select semop sync waitformultipleobjects waitforsingleobject`,
	ChildProcess: `wait4 waitid`,
})

// quickC lists C functions that return at once.
var quickC = blockTable(map[Block]string{
	Cgo: `CBytes CString GoBytes GoString GoStringN _CMalloc abs calloc free getenv getpid getuid labs malloc memcmp
		memcpy memmove memset rand random realloc sqrt strcmp strerror strlen`,
})

// Blocking returns how fn holds a thread, and its name as users write it.
func Blocking(fn *types.Func) (Block, string) {
	for _, prefix := range []string{"_Cfunc_", "_C2func_"} {
		if name, ok := strings.CutPrefix(fn.Name(), prefix); ok && quickC[name] == NoBlock {
			return Cgo, "C." + name
		}
	}
	if fn.Pkg() == nil {
		return NoBlock, ""
	}
	name := fn.Pkg().Name() + "." + fn.Name()
	if recv := fn.Signature().Recv(); recv != nil {
		typ := types.TypeString(recv.Type(), func(*types.Package) string { return "" })
		return Of(fn).Block, strings.TrimPrefix(typ, "*") + "." + fn.Name()
	}
	if IsSyscallPackage(fn.Pkg()) {
		return blockingSyscalls[strings.ToLower(fn.Name())], name
	}
	return Of(fn).Block, name
}

// BlockingTrap returns how the system call with a constant such as SYS_FLOCK
// holds a thread.
func BlockingTrap(constant string) Block {
	if name, ok := strings.CutPrefix(constant, "SYS_"); ok {
		return blockingSyscalls[strings.ToLower(name)]
	}
	return NoBlock
}

// IsSyscallPackage reports whether pkg's functions are bare system calls.
func IsSyscallPackage(pkg *types.Package) bool {
	path := pkg.Path()
	return path == "syscall" || strings.HasSuffix(path, "golang.org/x/sys/unix") || strings.HasSuffix(path, "golang.org/x/sys/windows")
}
