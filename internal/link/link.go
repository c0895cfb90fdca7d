// Package link stands between an app and a service, and delays or cuts what passes. Toxiproxy does the work.
package link

import (
	"context"
	"fmt"
	"strings"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// Link is a TCP proxy. Each change replaces the one before, and holds for open connections too.
type Link struct{ proxy *toxiproxy.Proxy }

// Open listens at one address, and passes each connection on to the other.
func Open(listen, service string) (*Link, error) {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), service, listen, service)
	return &Link{proxy}, proxy.Start()
}

// Delay holds back what the service sends, by whole milliseconds.
func (l *Link) Delay(ctx context.Context, by time.Duration) error {
	return l.set(ctx, fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, by.Milliseconds()))
}

// Cut drops all data and closes nothing, as a failed network does. The next change closes the connections, since they have lost data.
func (l *Link) Cut(ctx context.Context) error {
	return l.set(ctx, `{"type": "timeout", "stream": "upstream"}`, `{"type": "timeout", "stream": "downstream"}`)
}

// Restore lets all pass.
func (l *Link) Restore(ctx context.Context) error { return l.set(ctx) }

func (l *Link) set(ctx context.Context, toxics ...string) error {
	l.proxy.Toxics.ResetToxics(ctx)
	for _, toxic := range toxics {
		if _, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(toxic)); err != nil {
			return err
		}
	}
	return nil
}

// Close ends every connection.
func (l *Link) Close() { l.proxy.Stop() }
