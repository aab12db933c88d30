package main

import "os"

// Each run takes one scenario, so none waits for another.
func main() {
	switch os.Args[1] {
	case "fired":
		fired()
	case "firedWithItsOwnSignal":
		firedWithItsOwnSignal()
	case "firedWithNoWork":
		firedWithNoWork()
	case "helperJoins":
		helperJoins()
	case "workInAnotherPackage":
		workInAnotherPackage()
	case "failsInAnotherPackage":
		failsInAnotherPackage()
	case "futureDropped":
		futureDropped()
	case "futureRead":
		futureRead()
	case "journalStopped":
		journalStopped()
	case "journalClosed":
		journalClosed()
	case "errgroupNotWaited":
		errgroupNotWaited()
	case "errgroupWithContextNotWaited":
		errgroupWithContextNotWaited()
	case "errgroupWaited":
		errgroupWaited()
	case "poolStopped":
		poolStopped()
	case "poolDrained":
		poolDrained()
	case "dependencyOnItsOwn":
		dependencyOnItsOwn()
	case "shutdownIsNotRepeated":
		shutdownIsNotRepeated()
	case "countedButNotWaited":
		countedButNotWaited()
	case "closedButNotReceived":
		closedButNotReceived()
	case "countedAndWaited":
		countedAndWaited()
	case "notCounted":
		notCounted()
	case "countedButHeardOtherwise":
		countedButHeardOtherwise()
	case "countedDaemon":
		countedDaemon()
	case "onlyDiagnostics":
		onlyDiagnostics()
	case "countedInGlobal":
		countedInGlobal()
	case "closedTooEarly":
		closedTooEarly()
	}
}
