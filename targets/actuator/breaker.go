package actuator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Breaker is one reading of a circuit breaker. The counts describe its current window.
type Breaker struct {
	State string
	// The rates are percentages, or -1 while the window holds fewer calls than the minimum.
	FailureRate, SlowCallRate                   float64
	FailureRateThreshold, SlowCallRateThreshold float64
	Calls, Failed, Slow, Rejected               int64
}

type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	*p = percent(value)
	return err
}

// Breakers returns every breaker that exists now, by name. A breaker with no entry under
// `instances` exists only after its first call.
func (c *Client) Breakers(ctx context.Context) (map[string]Breaker, error) {
	reply, err := getJSON[anyNaming[struct {
		CircuitBreakers map[string]anyNaming[struct {
			State                                                                  string
			FailureRate, SlowCallRate, FailureRateThreshold, SlowCallRateThreshold percent
			BufferedCalls, FailedCalls, SlowCalls, NotPermittedCalls               int64
		}]
	}]](ctx, c, "/circuitbreakers", 0)
	if err != nil {
		return nil, err
	}
	if reply.fields.CircuitBreakers == nil {
		return nil, errors.New(`the actuator's reply from /circuitbreakers has no "circuitBreakers"; check that its address is not served by a route`)
	}
	breakers := make(map[string]Breaker, len(reply.fields.CircuitBreakers))
	for name, listed := range reply.fields.CircuitBreakers {
		b := listed.fields
		breakers[name] = Breaker{
			State:       b.State,
			FailureRate: float64(b.FailureRate), FailureRateThreshold: float64(b.FailureRateThreshold),
			SlowCallRate: float64(b.SlowCallRate), SlowCallRateThreshold: float64(b.SlowCallRateThreshold),
			Calls: b.BufferedCalls, Failed: b.FailedCalls, Slow: b.SlowCalls, Rejected: b.NotPermittedCalls,
		}
	}
	return breakers, nil
}

// Reset closes a breaker and empties its window. Pass only a name that Breakers listed:
// Resilience4j creates any other with default settings, which it then keeps.
func (c *Client) Reset(ctx context.Context, name string) error { return c.update(ctx, name, "CLOSE") }

// ForceOpen makes a breaker reject every call until it is Reset. See Reset about the name.
func (c *Client) ForceOpen(ctx context.Context, name string) error {
	return c.update(ctx, name, "FORCE_OPEN")
}

// Disable makes a breaker let every call through until it is Reset. See Reset about the name.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func (c *Client) Disable(ctx context.Context, name string) error {
	return c.update(ctx, name, "DISABLE")
}

func (c *Client) update(ctx context.Context, name, state string) error {
	body := fmt.Sprintf(`{"updateState":%q}`, state)
	_, err := c.call(ctx, http.MethodPost, "/circuitbreakers/"+url.PathEscape(name), "application/json", body, 0)
	return err
}

// Health is the application's overall status, and that of each breaker with a health indicator.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Health struct {
	Status   string
	Breakers map[string]string
}

// Health reads the health endpoint. A status of DOWN is an answer, not an error.
func (c *Client) Health(ctx context.Context) (Health, error) {
	reply, err := getJSON[struct {
		Status     string
		Components struct {
			CircuitBreakers struct {
				Details map[string]struct{ Status string }
			}
		}
	}](ctx, c, "/health", http.StatusServiceUnavailable)
	health := Health{Status: reply.Status, Breakers: map[string]string{}}
	for name, detail := range reply.Components.CircuitBreakers.Details {
		health.Breakers[name] = detail.Status
	}
	return health, err
}
