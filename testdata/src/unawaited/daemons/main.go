package main

import "os"

// Each run takes one scenario, so none waits for another.
func main() {
	switch os.Args[1] {
	case "endless":
		endless()
	case "counterWraps":
		counterWraps()
	case "counterEnds":
		counterEnds()
	case "untilItFails":
		untilItFails()
	case "untilFlag":
		untilFlag()
	case "untilContextErr":
		untilContextErr()
	case "finiteAndCancellable":
		finiteAndCancellable()
	case "neverClosed":
		neverClosed()
	case "flushOnSignal":
		flushOnSignal()
	case "signalHandler":
		signalHandler()
	case "handlerReleasesMain":
		handlerReleasesMain()
	case "handlerFinishesFirst":
		handlerFinishesFirst()
	case "watchdog":
		watchdog()
	case "everyArmWorks":
		everyArmWorks()
	case "endsByFailing":
		endsByFailing()
	case "pendingTimer":
		pendingTimer()
	case "handlersInFlight":
		handlersInFlight()
	case "warmUpThenServe":
		warmUpThenServe()
	case "untilTheUserTypes":
		untilTheUserTypes()
	case "untilTheWindowCloses":
		untilTheWindowCloses()
	case "relaysInput":
		relaysInput()
	case "writesToMemory":
		writesToMemory()
	case "logsOnlyErrors":
		logsOnlyErrors()
	case "logsAfterDone":
		logsAfterDone()
	case "logIsTheJob":
		logIsTheJob()
	case "callsUnknownFunc":
		callsUnknownFunc()
	case "signalLeavesSight":
		signalLeavesSight()
	case "timerCalledOff":
		timerCalledOff()
	case "timerLeftRunning":
		timerLeftRunning()
	case "deadlocksFirst":
		deadlocksFirst()
	case "sendsAfterTheStart":
		sendsAfterTheStart()
	case "tableWithInitialValue":
		tableWithInitialValue()
	case "killsIfSlow":
		killsIfSlow()
	case "countsThenLogs":
		countsThenLogs()
	case "groupWaitsForInterrupt":
		groupWaitsForInterrupt()
	case "groupWaitsForAnother":
		groupWaitsForAnother()
	}
}
