package trial

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"gmplint.example/gmplint/internal/repro/sandbox"
)

// Announce is the event, with its process id, of each probed program that the user's own command starts.
const Announce = "process"

const (
	// A command has long to build, and each of its programs longer to run than a harness has.
	commandBuildTimeout = 10 * time.Minute
	commandRunTimeout   = time.Minute
	commandMemory       = 8 << 30
)

// inherited are the only variables that a harness gets from the user: those that finding a library can depend on.
var inherited = []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}

// command says how to start one run, which may write in dir.
func (p Program) command(spec Spec, dir string) sandbox.Command {
	c := sandbox.Command{Path: p.Command[0], Args: p.Command[1:], WorkDir: p.WorkDir, Dir: dir}
	if p.UsersEnv != nil {
		// The go command is killed when the run has shown enough, and would leave its own folder behind.
		c.Env = slices.Concat(p.UsersEnv, spec.Env, []string{"GOTMPDIR=" + dir})
		c.Unfenced, c.Memory = true, commandMemory
		return c
	}
	c.Args = slices.Concat(c.Args, []string{"-test.run=^" + cmp.Or(spec.Test, TestName(spec.Entry)) + "$"})
	c.Env = slices.Clone(spec.Env)
	for _, name := range inherited {
		c.Env = append(c.Env, name+"="+os.Getenv(name))
	}
	return c
}

func (p Program) timeout(spec Spec) time.Duration {
	if p.UsersEnv != nil {
		return commandBuildTimeout
	}
	return cmp.Or(spec.Timeout, defaultTimeout)
}

// check returns an error if the user's command ran no probed program, or hid its output.
func (p Program) check(record *Record) error {
	if p.UsersEnv == nil || record.Count(Announce) > 0 {
		return nil
	}
	if record.Status != 0 {
		return fmt.Errorf("%s failed before it ran the package: %s", p.Command[0], record.Complaint())
	}
	return fmt.Errorf("%s did not build and run the package, or hid its standard error", p.Command[0])
}
