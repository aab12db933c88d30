package main

import "os"

// Each run takes one scenario, so none waits for another.
func main() {
	switch os.Args[1] {
	case "errorIsFatal":
		errorIsFatal()
	case "errorIsFatalElsewhere":
		errorIsFatalElsewhere()
	case "errorIsOnlyPrinted":
		errorIsOnlyPrinted()
	case "boolStatus":
		boolStatus()
	case "helperFails":
		helperFails()
	case "helperSucceeds":
		helperSucceeds()
	case "statusInVariable":
		statusInVariable()
	case "statusInDeferredExit":
		statusInDeferredExit()
	case "namedResultIsFatal":
		namedResultIsFatal()
	case "mainGoroutineEnds":
		mainGoroutineEnds()
	case "blocksForEver":
		blocksForEver()
	}
}
