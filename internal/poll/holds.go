package poll

import (
	"context"
	"time"
)

// Holds is for a condition that may rightly never come, as in an assertion. It asks until the
// answer is yes, and unlike Until it always gets a whole answer once the time is up.
func Holds(ctx context.Context, limit time.Duration, ask func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		last := !time.Now().Before(deadline)
		if yes, err := ask(); yes || err != nil || last {
			return yes, err
		}
		if err := Sleep(ctx, min(longestPause, time.Until(deadline))); err != nil {
			return false, err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
