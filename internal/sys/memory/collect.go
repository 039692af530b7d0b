package memory

import (
	"context"
	"runtime"
)

type collectKey struct{}

// Collecting returns a context under which [Collect] acts. It is for a caller who owns the process.
func Collecting(ctx context.Context) context.Context {
	return context.WithValue(ctx, collectKey{}, true)
}

// Collect frees the garbage so far, if ctx allows it, so that what follows takes pages that have been touched.
func Collect(ctx context.Context) {
	if ctx.Value(collectKey{}) != nil {
		runtime.GC()
	}
}
