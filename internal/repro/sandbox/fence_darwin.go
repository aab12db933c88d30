package sandbox

import (
	"os/exec"
	"path/filepath"
)

// profile is the Seatbelt policy of a fenced child. The loopback interface is
// shared with every other program, so the child gets no network at all.
const profile = `(version 1)
(deny default)
(allow process-exec (literal (param "PROGRAM")))
(allow file-map-executable)
(allow file-read* (require-not (subpath "/dev")))
(allow file-read* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-write-data (literal "/dev/null"))
(allow file-read* file-write* (subpath (param "FOLDER")))
(allow sysctl-read)
(allow process-info* (target self))
(allow signal (target self))
`

func startFenced(cmd *exec.Cmd, dir string) (child, error) {
	// Seatbelt matches resolved paths, and the temporary folder is behind a link.
	program, err := filepath.EvalSymlinks(cmd.Path)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	cmd.Path = "/usr/bin/sandbox-exec"
	cmd.Args = append([]string{cmd.Path, "-p", profile, "-D", "PROGRAM=" + program, "-D", "FOLDER=" + folder, program}, cmd.Args[1:]...)
	return startGroup(cmd, dir)
}
