//go:build go1.21 && !unix

package probe

import "runtime"

func blockThread() {
	runtime.LockOSThread()
	select {}
}
