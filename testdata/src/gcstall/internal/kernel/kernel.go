package kernel

func Sum(p []byte) uint64
