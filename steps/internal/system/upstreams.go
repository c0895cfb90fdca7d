package system

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/wiring"
)

// startUpstreams starts the mocks and the services side by side. Apps may need them to start.
func (s *System) startUpstreams(ctx context.Context, setup Setup) error {
	starts, ctx := errgroup.WithContext(ctx)
	for _, name := range s.file.MockNames() {
		if _, replaced := setup.Apps[name]; replaced {
			continue
		}
		count := max(1, setup.Instances[name])
		clients, places := make([]*mock.Client, count), make([]wiring.Endpoint, count)
		s.Mocks[name], s.places.Mocks[name] = clients, places
		for i := range count {
			host := s.hosts.claim(name)
			starts.Go(func() error {
				client, address, err := s.stack.StartMock(ctx, name, host)
				if err != nil {
					return fmt.Errorf("cannot start the mock %q: %w", name, err)
				}
				clients[i], places[i] = client, wiring.Endpoint(address)
				return s.fixAnswers(ctx, name, client, places[i])
			})
		}
	}
	for name := range s.services {
		starts.Go(func() error { return s.StartService(ctx, name) })
	}
	return starts.Wait()
}

// hostNames are those in use on a container network.
type hostNames map[string]bool

var notInHostName = regexp.MustCompile(`[^a-z0-9]+`)

// claim gives a name's own spelling where it can: ai-service, and then ai-service-2.
func (taken hostNames) claim(name string) string {
	base := strings.Trim(notInHostName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if base == "" || base[0] <= '9' || base == "localhost" {
		base = "host-" + base // Resolvers would read the name as an address.
	}
	base = strings.TrimRight(base[:min(len(base), 58)], "-")
	host := base
	for n := 2; taken[host]; n++ {
		host = fmt.Sprintf("%s-%d", base, n)
	}
	taken[host] = true
	return host
}
