package system

import (
	"context"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/wiring"
)

// startCollector starts a mock for the spans that no mock of the harness file would get.
func (s *System) startCollector(ctx context.Context) error {
	const name = "breakertest-spans"
	for _, app := range s.Apps {
		app.SpanName, app.SpanDelay = app.wiring.Tracing.Name, app.wiring.Tracing.Delay
		if !app.wiring.Tracing.NeedsCollector || s.Collector != nil {
			continue
		}
		client, address, err := s.stack.StartMock(ctx, name, s.hosts.claim(name))
		if err != nil {
			return fmt.Errorf("cannot start the collector of spans: %w", err)
		}
		s.Collector, s.collectorAt = client, wiring.Endpoint(address)
	}
	return nil
}

// attachedSpanDelay is for an app given by URL, whose spans come only if a mock listens where it sends them.
func (s *System) attachedSpanDelay() time.Duration {
	if s.file.Traces == harness.NoTraces || !wiring.StandsInForCollector(s.file) {
		return 0
	}
	return wiring.LongSpanDelay
}
