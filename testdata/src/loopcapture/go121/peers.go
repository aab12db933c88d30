package go121

import (
	"io"
	"net"
)

func peers(messages []string) {
	for _, message := range messages {
		near, far := net.Pipe()
		go func() { io.WriteString(far, message) }()
		near.Read(make([]byte, 64))
	}
	for _, message := range messages {
		near, far := net.Pipe()
		go func() {
			io.WriteString(far, "hello")
			use(message) // want `loop variable message`
		}()
		near.Read(make([]byte, 64))
	}
	for _, message := range messages {
		near, far := net.Pipe()
		go func() { io.WriteString(far, message) }() // want `loop variable message`
		near.Close()
	}
}
