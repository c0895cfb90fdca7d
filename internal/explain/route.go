package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/springconfig"
)

type route struct {
	ID         string   `json:"id"`
	Origin     string   `json:"origin"`
	URI        value    `json:"uri"`
	Predicates []string `json:"predicates"`
	Filters    []filter `json:"filters"`
	Guards     []guard  `json:"breakers"`
	Ladder     []rung   `json:"timeouts"`
}

type filter struct {
	Name    string `json:"name"`
	Text    string `json:"text"`
	Default bool   `json:"default"`
	Origin  string `json:"origin"`
}

type guard struct {
	Name        string `json:"name"`
	Fallback    string `json:"fallback"`
	StatusCodes value  `json:"status-codes"`
	// Books maps "failure", "success", "ignored" and "unknown" to the outcomes that count so.
	Books map[string][]string `json:"books"`
}

func describeRoute(r springconfig.Route) route {
	uri := r.URI
	uri.Value = address(uri.Value)
	described := route{
		ID: r.ID, Origin: r.Origin.Place(), URI: word(uri), Predicates: []string{}, Filters: describeFilters(r), Guards: []guard{}, Ladder: ladder(r),
	}
	for _, predicate := range r.Predicates {
		described.Predicates = append(described.Predicates, definition(predicate))
	}
	for _, g := range r.Breakers {
		described.Guards = append(described.Guards, guard{
			Name: g.Name, Fallback: fallback(r, g), Books: books(r, g),
			StatusCodes: newValue(g.StatusCodes, append([]int{}, g.StatusCodes.Value...), numbers(g.StatusCodes.Value)),
		})
	}
	return described
}

func books(r springconfig.Route, g springconfig.Guard) map[string][]string {
	booked := map[string][]string{}
	add := func(booking springconfig.Booking, what string) {
		booked[booking.String()] = append(booked[booking.String()], what)
	}
	for _, outcome := range r.Outcomes(g) {
		if outcome == springconfig.ListedStatus {
			add(g.Book(outcome), "status "+numbers(g.StatusCodes.Value))
		} else {
			add(g.Book(outcome), outcome.String())
		}
	}
	// No filter can name this status, so it stands for all that aren't named.
	const unnamed = 599
	if len(g.StatusCodes.Value) == 0 {
		add(g.BookStatus(unnamed), "every status, 5xx included")
	} else {
		add(g.BookStatus(unnamed), "every other status")
	}
	return booked
}

func describeFilters(r springconfig.Route) []filter {
	filters := []filter{}
	for _, f := range r.Filters {
		filters = append(filters, filter{Name: f.Name, Text: definition(f), Default: f.Default, Origin: f.Origin.Place()})
		if !filterName.MatchString(f.Name) {
			filters[len(filters)-1].Name = hidden
		}
	}
	for _, g := range r.Breakers {
		filters[g.Position].Text = fmt.Sprintf("CircuitBreaker %s, fallback %s", cmp.Or(g.Name, "named after each route"), cmp.Or(fallback(r, g), "none"))
	}
	if retry := r.Retry; retry != nil && retry.Known {
		filters[retry.Position].Text = describeRetry(*retry)
	}
	if limiter := r.RateLimiter; limiter != nil && limiter.ReplenishRate.Known && limiter.BurstCapacity.Known {
		filters[limiter.Position].Text = fmt.Sprintf("RequestRateLimiter %d tokens a second, burst %d", limiter.ReplenishRate.Value, limiter.BurstCapacity.Value)
	}
	return filters
}

func describeRetry(retry springconfig.Retry) string {
	var causes []string
	for _, series := range retry.Series.Value {
		causes = append(causes, fmt.Sprintf("%dxx", series))
	}
	for _, status := range retry.Statuses.Value {
		if !slices.Contains(retry.Series.Value, status/100) {
			causes = append(causes, fmt.Sprint(status))
		}
	}
	if retry.RetriesOutcome(springconfig.Closed) {
		causes = append(causes, "connection faults")
	} else if retry.RetriesOutcome(springconfig.Refused) {
		causes = append(causes, "failures to connect")
	}
	if retry.RetriesOutcome(springconfig.ResponseTimedOut) {
		causes = append(causes, "response timeouts")
	}
	return fmt.Sprintf("Retry %s up to %d attempts, on %s", strings.Join(retry.Methods.Value, ","), retry.Retries.Value+1,
		cmp.Or(strings.Join(causes, ", "), "its listed exceptions"))
}
