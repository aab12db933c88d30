package disk

import (
	"os"
	"sync"
)

func Size(path string) int {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0
	}
	return len(data)
}

var mu sync.Mutex

func SizeAlone(path string) int {
	mu.Lock()
	defer mu.Unlock()
	return Size(path)
}

func Background(task func()) { go task() }

type Slots chan struct{}

func (s Slots) Enter() { s <- struct{}{} }
func (s Slots) Leave() { <-s }
