package threadhog

import (
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"

	"example.com/threadhog/disk"
)

func Blocking(paths []string, file *os.File) {
	for _, path := range paths {
		go os.Stat(path)                            // want `loop starts any number of goroutines, and each holds an OS thread in os.Stat`
		go disk.Size(path)                          // want `in os.ReadFile`
		go file.Sync()                              // want `in File.Sync`
		go exec.Command(path).Run()                 // want `in Cmd.Run`
		disk.Background(func() { os.Remove(path) }) // want `in os.Remove`
		go func() {                                 // want `in runtime.LockOSThread`
			runtime.LockOSThread()
			time.Sleep(time.Second)
		}()
	}
}

func Parking(addresses []string, file *os.File) {
	for _, address := range addresses {
		go net.Dial("tcp", address)
		go time.Sleep(time.Second)
		go file.Read(nil)
		go disk.SizeAlone(address)
		go func() {
			if _, err := net.Dial("tcp", address); err != nil {
				os.WriteFile("failure", nil, 0o600)
			}
		}()
		go func() {
			runtime.LockOSThread()
			runtime.UnlockOSThread()
			time.Sleep(time.Second)
		}()
	}
}

func Serve(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go os.ReadFile(conn.RemoteAddr().String())
		go exec.Command("render").Run() // want `in Cmd.Run`
	}
}

func Walk(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		go Walk(entry.Name()) // want `in os.ReadDir`
	}
}
