package wasm

import (
	"context"
	"runtime"
	"time"
)

func waits(ctx context.Context, start time.Time) {
	for ctx.Err() == nil { // want `loop polling ctx.Err\(\) never yields or parks and can hang the program, because wasm has no preemption`
		time.Sleep(0)
	}
}

func yields(ctx context.Context, start time.Time) {
	for ctx.Err() == nil {
		runtime.Gosched()
	}
	for time.Since(start) < time.Second {
	}
}
