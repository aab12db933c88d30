package main

import (
	"context"
	"net/http"

	"example.com/unawaited/lib/serve"
)

// The library has the finding.
func shutdownIsNotRepeated() { serve.Abandoned(context.Background(), new(http.Server)) }
