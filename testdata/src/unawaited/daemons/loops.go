package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"example.org/pool"
)

func endless() {
	go func() {
		fmt.Println("starting")
		for {
			fmt.Println("alive")
			time.Sleep(time.Second)
		}
	}()
}

func counterWraps() {
	go func() {
		for i := byte(0); i <= 255; i++ {
			fmt.Println(i)
		}
	}()
}

func counterEnds() {
	go func() { // want "nothing waits for it"
		for i := byte(0); i < 255; i++ {
			fmt.Println(i)
		}
	}()
}

func untilItFails() {
	go func() {
		for range time.Tick(time.Second) {
			if err := os.WriteFile("alive", nil, 0o666); err != nil {
				return
			}
		}
	}()
}

func untilFlag() {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			fmt.Print(".")
		}
	}()
}

func untilContextErr() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		for ctx.Err() == nil {
			fmt.Print(".")
		}
		log.Print("stopped")
	}()
}

func finiteAndCancellable() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // want "nothing waits for it"
		for _, name := range os.Args {
			if ctx.Err() != nil {
				return
			}
			os.Remove(name)
		}
	}()
}

func neverClosed() {
	queue := make(chan string, 8)
	go func() {
		for line := range queue {
			fmt.Println(line)
		}
	}()
	queue <- "a"
}

func flushOnSignal() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	go func() { // want "nothing waits for it"
		for {
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				os.WriteFile("checkpoint", nil, 0o666)
				return
			}
		}
	}()
	<-ctx.Done()
}

func signalHandler() {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		fmt.Println("interrupted")
	}()
}

func handlerReleasesMain() {
	interrupts, quit := make(chan os.Signal, 1), make(chan bool)
	signal.Notify(interrupts, os.Interrupt)
	go func() { // want "signals before its work is done"
		<-interrupts
		close(quit)
		os.Remove("lock")
	}()
	<-quit
}

func handlerFinishesFirst() {
	interrupts, quit := make(chan os.Signal, 1), make(chan bool)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		os.Remove("lock")
		close(quit)
	}()
	<-quit
}

func watchdog() {
	done := make(chan bool)
	defer close(done)
	go func() {
		select {
		case <-done:
		case <-time.After(time.Minute):
			fmt.Println("this is taking long")
		}
	}()
}

func everyArmWorks() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { // want "nothing waits for it"
		select {
		case <-ctx.Done():
			fmt.Println("cancelled")
		case <-time.After(time.Minute):
			fmt.Println("finished")
		}
	}()
}

func endsByFailing() {
	go func() {
		time.Sleep(time.Minute)
		fmt.Println("too slow")
		os.Exit(1)
	}()
}

func pendingTimer() {
	time.AfterFunc(time.Minute, func() { fmt.Println("late") })
}

func handlersInFlight() {
	ln, _ := net.Listen("tcp", "127.0.0.1:0")
	for {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		go fmt.Fprintln(conn, "hello")
	}
}

func warmUpThenServe() {
	go os.WriteFile("cache", nil, 0o666)
	log.Print(http.ListenAndServe("127.0.0.1:0", nil))
}

func untilTheUserTypes() {
	go fmt.Println("a")
	fmt.Scanln()
}

func untilTheWindowCloses() {
	w := new(pool.Window)
	go func() {
		defer w.Quit()
		fmt.Println("a")
	}()
	w.Run()
}

func relaysInput() {
	f, _ := os.Create("typed")
	go io.Copy(f, os.Stdin)
}

func writesToMemory() {
	var buf bytes.Buffer
	go fmt.Fprintln(&buf, "a")
}

func logsOnlyErrors() {
	go func() {
		if _, err := os.ReadFile("cache"); err != nil {
			fmt.Println(err)
		}
	}()
}

func logsAfterDone() {
	var wg sync.WaitGroup
	wg.Add(1)
	go func() {
		f, _ := os.Create("a")
		defer f.Close()
		wg.Done()
		log.Print("written")
	}()
	wg.Wait()
}

func logIsTheJob() {
	go log.Print("a") // want "nothing waits for it"
}

var hook func()

func callsUnknownFunc() {
	go func() {
		fmt.Println("a")
		hook()
	}()
}

func signalLeavesSight() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fmt.Println("a")
	}()
	pool.Await(done)
}
