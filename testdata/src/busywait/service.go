package busywait

import "busywait.example/lib"

type rpcClient struct {
	lib.Service
	responses chan string
}

func (c *rpcClient) Stop() {
	c.Service.Stop()
	close(c.responses)
}

func (c *rpcClient) discard() {
	for {
		select {
		case <-c.responses:
		case <-c.Quit():
			return
		}
	}
}
