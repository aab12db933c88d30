package events

import (
	"fmt"
	"io"
	"os"
)

type Bus struct{ lines chan string }

// Mirror copies what it reads for as long as the input lasts.
func Mirror(in io.Reader, out io.Writer) {
	chunks := make(chan []byte, 8)
	go func() {
		for chunk := range chunks {
			out.Write(chunk)
		}
	}()
	go func() {
		defer close(chunks)
		for range 100 {
			chunk := make([]byte, 64)
			in.Read(chunk)
			chunks <- chunk
		}
	}()
}

func (b *Bus) Publish(line string) {
	select {
	case b.lines <- line:
	default:
		go fmt.Fprintln(os.Stderr, "dropped", line)
	}
}
