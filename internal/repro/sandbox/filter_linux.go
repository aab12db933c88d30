//go:build amd64 || arm64 || riscv64 || loong64

package sandbox

import (
	"fmt"
	"math/rand"
	"os"
	"syscall"
	"unsafe"
)

// What a seccomp filter answers, from include/uapi/linux/seccomp.h.
const (
	killProcess = 0x80000000
	allow       = 0x7fff0000
	pretend     = 0x00050000 // return 0 and do nothing
	refuse      = pretend | uint32(syscall.EPERM)
	unknown     = pretend | uint32(syscall.ENOSYS) // callers fall back to an older call
)

// A rule gives the answer to a system call whose arguments pass all the tests.
// The first rule that matches decides.
type rule struct {
	call   uint32
	answer uint32
	tests  []test
}

// A test holds if the masked low half of an argument has the value.
type test struct {
	argument    uint32
	mask, value uint32
}

func equals(argument, value uint32) test { return test{argument, ^uint32(0), value} }

type policy []rule

func (p *policy) always(answer uint32, calls ...uint32) {
	for _, call := range calls {
		p.when(answer, call)
	}
}

func (p *policy) when(answer, call uint32, tests ...test) {
	*p = append(*p, rule{call, answer, tests})
}

func (p *policy) oneOf(answer, call, argument uint32, values ...uint32) {
	for _, value := range values {
		p.when(answer, call, equals(argument, value))
	}
}

// compile translates the policy into classic BPF over struct seccomp_data.
func (p policy) compile() []syscall.SockFilter {
	const (
		load   = syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS
		and    = syscall.BPF_ALU | syscall.BPF_AND | syscall.BPF_K
		equal  = syscall.BPF_JMP | syscall.BPF_JEQ | syscall.BPF_K
		answer = syscall.BPF_RET | syscall.BPF_K

		callOffset, archOffset, argumentsOffset = 0, 4, 16
	)
	program := []syscall.SockFilter{
		{Code: load, K: archOffset},
		{Code: equal, K: auditArch(), Jt: 1},
		{Code: answer, K: killProcess},
	}
	for _, r := range p {
		rest := uint8(3*len(r.tests) + 1)
		program = append(program, syscall.SockFilter{Code: load, K: callOffset}, syscall.SockFilter{Code: equal, K: r.call, Jf: rest})
		for _, t := range r.tests {
			rest -= 3
			program = append(program,
				syscall.SockFilter{Code: load, K: argumentsOffset + 8*t.argument},
				syscall.SockFilter{Code: and, K: t.mask},
				syscall.SockFilter{Code: equal, K: t.value, Jf: rest})
		}
		program = append(program, syscall.SockFilter{Code: answer, K: r.answer})
	}
	return append(program, syscall.SockFilter{Code: answer, K: unknown})
}

// execFiltered installs the filter and becomes the program. The filter lets this one
// exec through by a password in the arguments that execve does not use.
func execFiltered(p plan, argv, environ []string) error {
	args, err := syscall.SlicePtrFromStrings(argv)
	if err != nil {
		return err
	}
	env, err := syscall.SlicePtrFromStrings(environ)
	if err != nil {
		return err
	}
	first, second := rand.Uint32(), rand.Uint32()
	var rules policy
	rules.when(allow, syscall.SYS_EXECVE, equals(3, first), equals(4, second))
	program := append(rules, policyFor(p)...).compile()

	const filterMode = 2
	filter := syscall.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, filterMode, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return fmt.Errorf("installing the seccomp filter: %w", errno)
	}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_EXECVE, uintptr(unsafe.Pointer(args[0])),
		uintptr(unsafe.Pointer(&args[0])), uintptr(unsafe.Pointer(&env[0])), uintptr(first), uintptr(second), 0)
	return &os.PathError{Op: "exec", Path: argv[0], Err: errno}
}
