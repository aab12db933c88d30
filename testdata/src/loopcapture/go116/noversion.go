// A go.mod with no go line means Go 1.16, which has no package slices.
package go116

import "io"

func counter() {
	for i := 0; i < 3; i++ {
		go func() { println(i) }() // want `loop variable i`
	}
}

func relay(r io.Reader, w io.Writer, buf []byte) {
	for {
		n, _ := r.Read(buf)
		go w.Write(buf[:n]) // want `buf, whose contents`
	}
}
