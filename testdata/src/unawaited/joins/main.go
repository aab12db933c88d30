package main

import "os"

// Each run takes one scenario, so none waits for another.
func main() {
	switch os.Args[1] {
	case "receiveEach":
		receiveEach()
	case "receiveOneOfTwo":
		receiveOneOfTwo()
	case "receiveOneOfEither":
		receiveOneOfEither()
	case "constantsDiffer":
		constantsDiffer()
	case "arithmeticDiffers":
		arithmeticDiffers()
	case "startInBracesOnly":
		startInBracesOnly()
	case "channelPerWorker":
		channelPerWorker()
	case "readyAndDoneOnOneChannel":
		readyAndDoneOnOneChannel()
	case "bothStepsReceived":
		bothStepsReceived()
	case "generatorLeft":
		generatorLeft()
	case "rangeLeftEarly":
		rangeLeftEarly()
	case "closeIsNoWait":
		closeIsNoWait()
	case "defaultArm":
		defaultArm()
	case "backToTheSelect":
		backToTheSelect()
	case "gracePeriod":
		gracePeriod()
	case "onlyErrorsAreSent":
		onlyErrorsAreSent()
	case "firstOfTwoChannels":
		firstOfTwoChannels()
	case "replyChannel":
		replyChannel()
	case "lastOneSignals":
		lastOneSignals()
	case "sameFlag":
		sameFlag()
	case "otherFlag":
		otherFlag()
	case "sameFlagInHelper":
		sameFlagInHelper()
	case "startedFlag":
		startedFlag()
	case "nothingToDo":
		nothingToDo()
	case "stopIfAny":
		stopIfAny()
	case "closeIsIdempotent":
		closeIsIdempotent()
	case "groupWaited":
		groupWaited()
	case "groupCountsTooFew":
		groupCountsTooFew()
	case "groupCountsSomeRounds":
		groupCountsSomeRounds()
	case "groupWithoutAdd":
		groupWithoutAdd()
	case "otherField":
		otherField()
	case "otherInstance":
		otherInstance()
	case "copiedGroup":
		copiedGroup()
	case "addByUncountedParent":
		addByUncountedParent()
	case "addByCountedParent":
		addByCountedParent()
	case "childOfJoinedParent":
		childOfJoinedParent()
	case "childJoinedByParent":
		childJoinedByParent()
	case "parentOfJoinedChild":
		parentOfJoinedChild()
	case "recursiveNotWaited":
		recursiveNotWaited()
	case "batchLeftOver":
		batchLeftOver()
	case "slotsNotDrained":
		slotsNotDrained()
	case "slotsDrained":
		slotsDrained()
	case "weightedNotDrained":
		weightedNotDrained()
	case "weightedDrained":
		weightedDrained()
	case "mutexAsLatch":
		mutexAsLatch()
	case "mutexIsNoWait":
		mutexIsNoWait()
	case "condWaited":
		condWaited()
	case "condSignalledEarly":
		condSignalledEarly()
	case "flagPolled":
		flagPolled()
	case "flagSetEarly":
		flagSetEarly()
	case "flagReadOnce":
		flagReadOnce()
	case "counterPolled":
		counterPolled()
	case "getterPolled":
		getterPolled()
	case "countedSleeps":
		countedSleeps()
	case "parentContextCancelled":
		parentContextCancelled()
	case "childContextCancelled":
		childContextCancelled()
	case "pipeReadToTheEnd":
		pipeReadToTheEnd()
	case "pipeClosedEarly":
		pipeClosedEarly()
	case "commandFed":
		commandFed()
	}
}
