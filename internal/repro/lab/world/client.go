//go:build go1.21

package world

import (
	"net"
	"os"
	"time"
)

var wantsClient = os.Getenv(ClientVariable) != ""

// Accepting is given a listener that is about to wait. The first gets a client, which soon hangs up.
//
//go:norace
func Accepting(listener net.Listener) {
	if !wantsClient {
		return
	}
	wantsClient = false
	defer func() { recover() }() // a listener that was never opened has no address
	address := listener.Addr()
	network, place := address.Network(), address.String()
	go func() {
		if conn, err := net.Dial(network, place); err == nil {
			time.Sleep(soon)
			conn.Close()
		}
	}()
}
