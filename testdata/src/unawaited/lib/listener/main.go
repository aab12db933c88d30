package main

import (
	"os"
	"strings"

	"example.com/unawaited/lib/events"
)

func main() {
	events.Mirror(strings.NewReader("text"), os.Stdout)
	new(events.Bus).Publish("started")
}
