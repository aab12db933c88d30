package busywait

import (
	"context"
	"log"
)

func breaksSelectOnly(ctx context.Context, events <-chan string) {
	for { // want `loop does not end when ctx.Done\(\) is closed, and then burns a core`
		select {
		case <-ctx.Done():
			log.Println("stopping")
			break
		case event := <-events:
			log.Println(event)
		}
	}
}

func conditionEndsIt(ctx context.Context, events <-chan string) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-events:
		}
	}
}

func ignoresClose(events <-chan string) {
	for { // want `does not end when events is closed`
		event, ok := <-events
		if !ok {
			continue
		}
		log.Println(event)
	}
}

func setsToNil(a, b <-chan error) {
	for a != nil || b != nil {
		select {
		case _, ok := <-a:
			if !ok {
				a = nil
			}
		case _, ok := <-b:
			if !ok {
				b = nil
			}
		}
	}
}

func dropsOldest(queue chan int, v int) {
	for {
		select {
		case queue <- v:
			return
		default:
		}
		select {
		case <-queue:
		default:
		}
	}
}

type conn struct {
	queue, gone chan int
	closed      bool
}

func (c *conn) close() {
	if c.closed {
		return
	}
	c.gone <- 1
}

func (c *conn) drainsThenCloses() {
	defer close(c.queue)
	for {
		select {
		case <-c.queue:
		default:
			return
		}
	}
}

func (c *conn) wakesAnotherArm(ctx context.Context) {
	for {
		select {
		case <-c.gone:
			return
		case <-ctx.Done():
			c.close()
		}
	}
}
