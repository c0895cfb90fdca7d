package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/breakertest/breakertest/targets/actuator"
)

// A URL that leads to several apps in turn shows that within so many readings, and reaches each within so many calls.
const (
	sameAppReadings = 4
	closingCalls    = 100
)

// Replica is one copy of an app that is given by URL.
type Replica struct {
	Name     string
	Actuator *actuator.Client
}

// FromReplicas follows each on its own. No two of them may be reset at the same time.
func FromReplicas(replicas []Replica, epoch time.Time) map[string]Breakers {
	sources := map[string]Breakers{}
	for _, replica := range replicas {
		w := newWatch(replica.Name, replica.Actuator, epoch, false)
		w.replicas, sources[replica.Name] = replicas, w
	}
	return sources
}

// checkIdentity disables a breaker, which must then show at this URL every time, and at no other replica's.
func (w *watch) checkIdentity(ctx context.Context, name string) error {
	shown := true
	var alike []Replica
	_, _, err := w.whileDisabled(ctx, name, func() {
		for range sameAppReadings {
			shown = shown && !showsEnabled(ctx, w.client, name)
		}
		for _, other := range w.replicas {
			if other.Name != w.app && showsDisabled(ctx, other.Actuator, name) {
				alike = append(alike, other)
			}
		}
	})
	switch {
	case errors.Is(err, errNoStamps):
		return nil
	case !shown:
		return errors.Join(fmt.Errorf("its actuator does not show the state that breaker %q was just given, so its URL leads to several replicas, "+
			"or to a cache; under actuator.url, list the address of each replica's own actuator", name), w.closeEverywhere(ctx, name))
	case err != nil:
		return err
	}
	// One that is still disabled was so before we came.
	for _, other := range alike {
		if showsEnabled(ctx, other.Actuator, name) {
			return fmt.Errorf("it is the same app as %s, since a breaker that is changed at one address changes at the other; "+
				"under actuator.url, list each replica once", other.Name)
		}
	}
	return nil
}

// Neither of these holds of an actuator that does not answer, which the next reading names.

func showsDisabled(ctx context.Context, client *actuator.Client, name string) bool {
	readings, err := client.Breakers(ctx)
	return err == nil && readings[name].State == disabled
}

func showsEnabled(ctx context.Context, client *actuator.Client, name string) bool {
	readings, err := client.Breakers(ctx)
	return err == nil && readings[name].State != disabled
}

// closeEverywhere finds the replica behind a load balancer whose breaker was disabled.
func (w *watch) closeEverywhere(ctx context.Context, name string) error {
	for range closingCalls {
		if err := w.client.Reset(context.WithoutCancel(ctx), name); err != nil {
			return fmt.Errorf("breaker %q may have been left disabled: %w", name, err)
		}
	}
	return nil
}
