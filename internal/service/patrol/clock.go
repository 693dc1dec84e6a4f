package patrol

import (
	"context"
	"time"
)

// A Clock keeps a patrol's time.
type Clock interface {
	Now() time.Time
	// Sleep returns after d, or when ctx ends.
	Sleep(ctx context.Context, d time.Duration)
	// Limit returns a context that ends after d.
	Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
}

type wallClock struct{}

// Now has no monotonic reading, so that a wait counts the time that the machine was asleep.
func (wallClock) Now() time.Time { return time.Now().UTC() }

func (wallClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (wallClock) Limit(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}
