package fixes

func serve(jobs <-chan func()) {
	for { // want `loop falls through the default of its select and burns a core while no channel is ready`
		select {
		case job := <-jobs:
			job()
		default:
		}
	}
}

// Without the default, the condition would not be tested again.
func serveWhile(jobs <-chan func(), open *bool) {
	for *open { // want `falls through the default`
		select {
		case job := <-jobs:
			job()
		default:
		}
	}
}
