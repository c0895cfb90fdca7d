package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	// Far shorter than Eureka's own 90s, so that a scenario can wait for an eviction.
	defaultLease = 3 * time.Second
	// Spring Cloud's default.
	defaultBalancerCache = 35 * time.Second
	// fetchTime is ample for an app to fetch and store Eureka's list.
	fetchTime = time.Second

	discoveryLimit = 3 * time.Minute
)

// registry keeps the mocks that a setup names listed in Eureka. A nil registry has nothing to do.
type registry struct {
	system           *System
	lease, heartbeat time.Duration
	// balancerCache is the longest for which any app's load balancer keeps a list.
	balancerCache time.Duration
	// disturbed is set once an app may have cached a list that lacks an instance.
	disturbed bool
}

func newRegistry(s *System, configs map[string]*springconfig.Config) *registry {
	r := &registry{system: s}
	r.lease = duration(configs[Eureka], "eureka.instance.lease-expiration-duration-in-seconds", time.Second, defaultLease)
	r.heartbeat = duration(configs[Eureka], "eureka.instance.lease-renewal-interval-in-seconds", time.Second, r.lease/3)
	for name, config := range configs {
		if name != Eureka && !strings.EqualFold(lookup(config, "spring.cloud.loadbalancer.cache.enabled"), "false") {
			r.balancerCache = max(r.balancerCache, duration(config, "spring.cloud.loadbalancer.cache.ttl", time.Millisecond, defaultBalancerCache))
		}
	}
	return r
}

func lookup(config *springconfig.Config, key string) string {
	if config == nil {
		return ""
	}
	setting, _ := config.Lookup(key)
	return setting.Value
}

// duration reads a bare number in the given unit, or a value such as 500ms or PT1S.
func duration(config *springconfig.Config, key string, unit, otherwise time.Duration) time.Duration {
	value := strings.TrimPrefix(strings.ToLower(lookup(config, key)), "pt")
	if number, err := strconv.Atoi(value); err == nil {
		return time.Duration(number) * unit
	}
	if parsed, err := time.ParseDuration(value); err == nil {
		return parsed
	}
	return otherwise
}

// Register brings an instance of a mock up and lists it in Eureka again. instance indexes
// Mocks. It does not wait for the apps to learn of it.
func (s *System) Register(ctx context.Context, name string, instance int) error {
	if !s.isRegistered(name) {
		return fmt.Errorf("%q is not found through Eureka; begin the scenario with: %[1]q is registered with Eureka", name)
	}
	if instance < 0 || instance >= len(s.Mocks[name]) {
		return fmt.Errorf("%q has no instance %d; it has %d", name, instance+1, len(s.Mocks[name]))
	}
	s.registry.disturbed = true
	return s.registry.register(ctx, name, instance)
}

func (s *System) isRegistered(name string) bool {
	return s.registry != nil && slices.Contains(s.places.Registered, name)
}

// Listed counts the instances of a service that Eureka lists as UP.
func (s *System) Listed(ctx context.Context, name string) (int, error) {
	eureka := s.Apps[Eureka]
	if eureka == nil {
		return 0, fmt.Errorf("Eureka is not running; begin the scenario with: %q is registered with Eureka", name)
	}
	// Otherwise a misspelt name would pass for an evicted one.
	if _, runs := s.Apps[name]; !runs && s.Mocks[name] == nil {
		return 0, unknown("mock", name, s.file.Mocks)
	}
	status, body, err := get(ctx, eureka.URL+"/eureka/apps/"+url.PathEscape(strings.ToUpper(name)), nil)
	switch {
	case err != nil:
		return 0, cmp.Or(eureka.Died(), fmt.Errorf("Eureka does not answer: %w", err))
	case status == http.StatusNotFound:
		return 0, nil
	case status != http.StatusOK || !gjson.GetBytes(body, "application").Exists():
		return 0, fmt.Errorf("Eureka answered %d and no list of instances when asked for %q", status, name)
	}
	return len(gjson.GetBytes(body, `application.instance.#(status=="UP")#`).Array()), nil
}

func (r *registry) register(ctx context.Context, name string, instance int) error {
	eureka, at := r.system.Apps[Eureka].spec.Address, r.system.places.Mocks[name][instance]
	return r.system.Mocks[name][instance].Register(ctx, mock.Registration{
		EurekaURL: "http://" + eureka.String(), App: name, Host: at.Host, Port: at.Port, Lease: r.lease, Heartbeat: r.heartbeat,
	})
}

func (r *registry) noteAbsences(ctx context.Context) error {
	if r == nil {
		return nil
	}
	for _, name := range r.system.places.Registered {
		listed, err := r.system.Listed(ctx, name)
		if err != nil {
			return err
		}
		r.disturbed = r.disturbed || listed != len(r.system.Mocks[name])
	}
	return nil
}

// restore lists every instance, and returns once no app can be using an older list.
func (r *registry) restore(ctx context.Context) error {
	if r == nil || len(r.system.places.Registered) == 0 {
		return nil
	}
	for _, name := range r.system.places.Registered {
		for instance := range r.system.Mocks[name] {
			if err := r.register(ctx, name, instance); err != nil {
				return err
			}
		}
	}
	if !r.disturbed {
		return r.awaitViews(ctx)
	}
	// An app whose view looks right may be about to store an older one that it has just fetched.
	if err := poll.Sleep(ctx, fetchTime); err != nil {
		return err
	}
	if err := r.awaitViews(ctx); err != nil {
		return err
	}
	// The load balancer's cache cannot be seen from outside, only waited out.
	if err := poll.Sleep(ctx, r.balancerCache+r.balancerCache/10); err != nil {
		return err
	}
	r.disturbed = false
	return nil
}

func (r *registry) awaitViews(ctx context.Context) error {
	for name, app := range r.system.Apps {
		if name == Eureka {
			continue
		}
		if err := poll.Until(ctx, discoveryLimit, func(ctx context.Context) error { return r.checkView(ctx, app) }); err != nil {
			return fmt.Errorf("%s did not learn of the registered mocks: %w", app.Title, err)
		}
	}
	return nil
}

// checkView compares the mocks' instances with those that an app's Eureka client holds.
func (r *registry) checkView(ctx context.Context, app *App) error {
	if err := app.Died(); err != nil {
		return poll.Stop(err)
	}
	_, health, err := get(ctx, app.actuatorURL+"/health", app.header)
	if err != nil {
		return err
	}
	view := gjson.GetBytes(health, "components.discoveryComposite.components.eureka.details.applications")
	switch {
	case !view.Exists() && app.name != Gateway:
		return nil // It has no Eureka client.
	case !view.Exists():
		return poll.Stop(errors.New("its health endpoint shows no Eureka client; it needs spring-cloud-starter-netflix-eureka-client, " +
			"with the discovery health indicators left on"))
	}
	for _, name := range r.system.places.Registered {
		if seen, want := int(view.Map()[strings.ToUpper(name)].Int()), len(r.system.Mocks[name]); seen != want {
			return fmt.Errorf("it sees %d of the %d instances of %q", seen, want, name)
		}
	}
	return nil
}
