package sharedwrite

import "log"

func relay(open func() error, up, down func() (int, error)) {
	err := open()
	if err != nil {
		return
	}
	go func() {
		if _, err = up(); err != nil {
			log.Print(err)
		}
	}()
	go func() {
		if _, err = down(); err != nil { // want `goroutine writes err while another goroutine can write it`
			log.Print(err)
		}
	}()
}
