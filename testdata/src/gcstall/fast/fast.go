package fast

func Sum(p []byte) uint64
