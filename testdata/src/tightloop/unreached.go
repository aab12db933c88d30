package tightloop

import (
	"log"
	"os"
)

func die(why string) {
	log.Print(why)
	os.Exit(1)
}

func dieIf(failed bool) {
	if !failed {
		return
	}
	panic("failed")
}

func afterExit(code int) int {
	switch code {
	case 0:
		os.Exit(code)
		for {
		}
	case 1:
		die("no way on")
		for {
		}
	}
	dieIf(code > 9)
	for { // want `endless loop`
	}
}
