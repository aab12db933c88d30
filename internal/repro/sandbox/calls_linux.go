//go:build amd64 || arm64 || riscv64 || loong64

package sandbox

import (
	"os"
	"syscall"
)

// Calls that have one number on every architecture, and are newer than package syscall.
const (
	sysCloseRange  = 436
	sysFaccessat2  = 439
	sysEpollPwait2 = 441
	sysFchmodat2   = 452
)

// policyFor lists what a fenced process may ask of the kernel. A call that is not
// listed does not exist, so a future kernel opens no gap.
func policyFor(p plan) policy {
	var rules policy
	rules.addPrivateCalls()
	rules.addProcessCalls(uint32(os.Getpid()))
	rules.addDescriptorControls()
	rules.addFileChanges(p)
	rules.addSockets(p)
	return rules
}

// addPrivateCalls allows the calls that read, or that change only the process itself
// and descriptors that it was allowed to open.
func (p *policy) addPrivateCalls() {
	p.always(allow,
		syscall.SYS_FUTEX, syscall.SYS_READ, syscall.SYS_WRITE, syscall.SYS_NANOSLEEP, syscall.SYS_SCHED_YIELD,
		syscall.SYS_CLOCK_GETTIME, syscall.SYS_CLOCK_GETRES, syscall.SYS_CLOCK_NANOSLEEP, syscall.SYS_GETTIMEOFDAY, syscall.SYS_RESTART_SYSCALL,
		syscall.SYS_MMAP, syscall.SYS_MUNMAP, syscall.SYS_MPROTECT, syscall.SYS_MREMAP, syscall.SYS_MADVISE,
		syscall.SYS_MINCORE, syscall.SYS_MSYNC, syscall.SYS_BRK, syscall.SYS_MLOCK, syscall.SYS_MUNLOCK,
		syscall.SYS_RT_SIGACTION, syscall.SYS_RT_SIGPROCMASK, syscall.SYS_RT_SIGRETURN, syscall.SYS_RT_SIGPENDING, syscall.SYS_RT_SIGSUSPEND,
		syscall.SYS_RT_SIGTIMEDWAIT, syscall.SYS_SIGALTSTACK, syscall.SYS_SETITIMER, syscall.SYS_GETITIMER, syscall.SYS_TIMER_CREATE,
		syscall.SYS_TIMER_SETTIME, syscall.SYS_TIMER_GETTIME, syscall.SYS_TIMER_DELETE, syscall.SYS_TIMERFD_CREATE, syscall.SYS_TIMERFD_SETTIME,
		syscall.SYS_TIMERFD_GETTIME, syscall.SYS_SET_TID_ADDRESS, syscall.SYS_SET_ROBUST_LIST, syscall.SYS_EXIT, syscall.SYS_EXIT_GROUP,
		syscall.SYS_WAIT4, syscall.SYS_WAITID, syscall.SYS_GETPID, syscall.SYS_GETPPID, syscall.SYS_GETTID,
		syscall.SYS_GETUID, syscall.SYS_GETEUID, syscall.SYS_GETGID, syscall.SYS_GETEGID, syscall.SYS_GETGROUPS,
		syscall.SYS_GETRESUID, syscall.SYS_GETRESGID, syscall.SYS_GETPGID, syscall.SYS_GETSID, syscall.SYS_GETPRIORITY,
		syscall.SYS_GETRUSAGE, syscall.SYS_TIMES, syscall.SYS_UNAME, syscall.SYS_SYSINFO, syscall.SYS_CAPGET,
		syscall.SYS_SCHED_GETAFFINITY, syscall.SYS_SCHED_GETPARAM, syscall.SYS_SCHED_GETSCHEDULER, syscall.SYS_UMASK, syscall.SYS_GETCWD,
		syscall.SYS_CHDIR, syscall.SYS_FCHDIR, syscall.SYS_CLOSE, syscall.SYS_DUP, syscall.SYS_DUP3,
		syscall.SYS_PIPE2, syscall.SYS_LSEEK, syscall.SYS_READV, syscall.SYS_WRITEV, syscall.SYS_PREAD64,
		syscall.SYS_PWRITE64, syscall.SYS_PREADV, syscall.SYS_PWRITEV, syscall.SYS_SENDFILE, syscall.SYS_SPLICE,
		syscall.SYS_FSYNC, syscall.SYS_FDATASYNC, syscall.SYS_FTRUNCATE, syscall.SYS_FALLOCATE, syscall.SYS_FADVISE64,
		syscall.SYS_GETDENTS64, syscall.SYS_READLINKAT, syscall.SYS_FACCESSAT, syscall.SYS_STATFS, syscall.SYS_FSTATFS,
		syscall.SYS_GETXATTR, syscall.SYS_LGETXATTR, syscall.SYS_FGETXATTR, syscall.SYS_LISTXATTR, syscall.SYS_LLISTXATTR,
		syscall.SYS_FLISTXATTR, syscall.SYS_INOTIFY_INIT1, syscall.SYS_INOTIFY_ADD_WATCH, syscall.SYS_INOTIFY_RM_WATCH, syscall.SYS_EVENTFD2,
		syscall.SYS_EPOLL_CREATE1, syscall.SYS_EPOLL_CTL, syscall.SYS_EPOLL_PWAIT, syscall.SYS_PPOLL, syscall.SYS_PSELECT6,
		syscall.SYS_ACCEPT, syscall.SYS_ACCEPT4, syscall.SYS_LISTEN, syscall.SYS_SHUTDOWN, syscall.SYS_GETSOCKNAME,
		syscall.SYS_GETPEERNAME, syscall.SYS_GETSOCKOPT, syscall.SYS_SETSOCKOPT, syscall.SYS_SENDTO, syscall.SYS_RECVFROM,
		syscall.SYS_SENDMSG, syscall.SYS_RECVMSG, syscall.SYS_RECVMMSG,
		sysCloseRange, sysFaccessat2, sysEpollPwait2)
	p.always(allow, archPrivateCalls...)
}

// addProcessCalls allows threads but no processes, and signals only to the process itself.
func (p *policy) addProcessCalls(self uint32) {
	const (
		prGetName = 16
		prSetVMA  = 0x53564d41
	)
	p.when(allow, syscall.SYS_CLONE, test{0, syscall.CLONE_THREAD, syscall.CLONE_THREAD})
	p.oneOf(allow, syscall.SYS_KILL, 0, self, 0, -self) // it is alone in its group
	p.oneOf(allow, syscall.SYS_TGKILL, 0, self)
	p.oneOf(allow, syscall.SYS_PRLIMIT64, 0, self, 0)
	p.oneOf(allow, syscall.SYS_SCHED_SETAFFINITY, 0, self, 0)
	p.oneOf(allow, syscall.SYS_PRCTL, 0, syscall.PR_SET_NAME, prGetName, prSetVMA)
	p.always(refuse, syscall.SYS_CLONE, syscall.SYS_EXECVE, syscall.SYS_KILL, syscall.SYS_TGKILL, syscall.SYS_TKILL)
}

// addDescriptorControls keeps fcntl and ioctl from directing signals at other
// processes, locking them out of files, and driving devices or file systems.
func (p *policy) addDescriptorControls() {
	const (
		getOFDLock, setOFDLock, waitOFDLock = 36, 37, 38
		fionread, fionbio, fioclex          = 0x541b, 0x5421, 0x5451
	)
	p.oneOf(allow, syscall.SYS_FCNTL, 1, syscall.F_DUPFD, syscall.F_DUPFD_CLOEXEC, syscall.F_GETFD, syscall.F_SETFD,
		syscall.F_GETFL, syscall.F_SETFL, syscall.F_GETLK, getOFDLock, syscall.F_GETPIPE_SZ, syscall.F_SETPIPE_SZ)
	p.oneOf(pretend, syscall.SYS_FCNTL, 1, syscall.F_SETLK, syscall.F_SETLKW, setOFDLock, waitOFDLock)
	p.always(pretend, syscall.SYS_FLOCK)
	p.oneOf(allow, syscall.SYS_IOCTL, 1, fionread, fionbio, fioclex)
	p.always(pretend|uint32(syscall.ENOTTY), syscall.SYS_IOCTL)
}

func (p *policy) addFileChanges(fence plan) {
	// Landlock does not cover a file's attributes, and a filter cannot see whose they are.
	// Pretending lets code that sets the mode of its own temporary file go on.
	p.always(pretend, syscall.SYS_FCHMOD, syscall.SYS_FCHMODAT, sysFchmodat2, syscall.SYS_FCHOWN, syscall.SYS_FCHOWNAT, syscall.SYS_UTIMENSAT)
	p.always(pretend, archAttributeCalls...)

	changes := refuse
	if fence.Landlock > 0 {
		changes = allow
	}
	p.always(changes, syscall.SYS_MKDIRAT, syscall.SYS_MKNODAT, syscall.SYS_UNLINKAT, syscall.SYS_LINKAT, syscall.SYS_SYMLINKAT)
	p.always(changes, archNameCalls...)
	if fence.Landlock >= landlockTruncates {
		p.always(allow, syscall.SYS_TRUNCATE)
	}

	for call, flags := range openCalls {
		p.when(allow, call, test{flags, syscall.O_ACCMODE | syscall.O_CREAT | syscall.O_TRUNC, syscall.O_RDONLY})
		// Early Landlock overlooks O_TRUNC unless the file is opened for writing.
		p.when(changes, call, test{flags, syscall.O_TRUNC, 0})
		p.when(changes, call, test{flags, syscall.O_ACCMODE, syscall.O_WRONLY})
		p.when(changes, call, test{flags, syscall.O_ACCMODE, syscall.O_RDWR})
		p.always(refuse, call)
	}
}

func (p *policy) addSockets(fence plan) {
	const typeMask = 0xf
	// A datagram socket could send to any address, even as one of a pair.
	p.when(allow, syscall.SYS_SOCKETPAIR, equals(0, syscall.AF_UNIX), test{1, typeMask, syscall.SOCK_STREAM})
	if fence.Network {
		p.always(allow, syscall.SYS_BIND, syscall.SYS_CONNECT)
		p.oneOf(allow, syscall.SYS_SOCKET, 0, syscall.AF_INET, syscall.AF_INET6)
		p.when(allow, syscall.SYS_SOCKET, equals(0, syscall.AF_NETLINK), equals(2, syscall.NETLINK_ROUTE))
		// A socket with a path is reached through the file system, from any namespace.
		if fence.Landlock >= landlockUnix {
			p.oneOf(allow, syscall.SYS_SOCKET, 0, syscall.AF_UNIX)
			p.oneOf(allow, syscall.SYS_SOCKETPAIR, 0, syscall.AF_UNIX)
		}
	}
	p.always(refuse, syscall.SYS_SOCKET, syscall.SYS_SOCKETPAIR)
}
