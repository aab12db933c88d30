package plan9

func spin() {
	for { // want `can hang the program with no special setting, because plan9 has no async preemption`
	}
}
