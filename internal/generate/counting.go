package generate

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/model"
	"github.com/breakertest/breakertest/reports/record"
)

// counts shows how the route's breakers book one request that meets a fault.
func counts(fault answer, subject string) func(*script) {
	return func(sc *script) {
		sc.send(1, fault)
		var verdicts []string
		names := map[string][]string{}
		for _, g := range sc.guards {
			if _, certain := sc.agreed(g.failures()); !certain {
				continue
			}
			reading := sc.simulations[0].read(g)
			verdict := describeBooking(reading)
			if names[verdict] == nil {
				verdicts = append(verdicts, verdict)
			}
			names[verdict] = append(names[verdict], g.Name)
			sc.also(g.namesLimit(), g.failures())
			sc.noteBooking(g, fault, reading)
		}
		if len(verdicts) == 0 {
			sc.fail(sc.doubt(sc.guards[0].failures()))
			return
		}
		for i, verdict := range verdicts {
			verdicts[i] = verdict + " " + strings.Join(names[verdict], " and ")
		}
		sc.name = subject + " " + strings.Join(verdicts, ", but ")
		if _, certain := sc.agreed(received); certain && sc.simulations[0].hits > sc.usualHits() {
			sc.name += fmt.Sprintf(", after %d attempts", sc.simulations[0].hits)
			if fault.status != 0 || sc.method != http.MethodGet {
				sc.showsRules = append(sc.showsRules, "retry-amplification")
			}
		}
		if fault == hang {
			sc.also(sc.endedInTime(), endedBy(record.ByTimeLimiter, record.ByResponseTimeout))
		}
		if fault != down {
			sc.also(received)
		}
		if sc.trials == nil {
			sc.also(fromUpstream(), status())
		} else {
			sc.showClient(fault)
		}
	}
}

func describeBooking(reading model.Reading) string {
	switch {
	case reading.Calls == 0:
		return "is not counted by"
	case reading.Failed == 0:
		return "counts as a success for"
	}
	return "counts as a failure for"
}

// noteBooking says which traps a booking shows.
func (sc *script) noteBooking(g *guard, fault answer, reading model.Reading) {
	switch ending := sc.simulations[0].endings[0]; {
	case reading.Failed > 0 && fault.status/100 == 4:
		sc.showsRules = append(sc.showsRules, "client-error-counted")
	case reading.Failed > 0 || sc.isEndpoint:
	case ending.fellTo != nil && ending.fellTo.Position > g.Position:
		sc.showsRules = append(sc.showsRules, "failure-hidden")
	case ending.source != record.FromUpstream:
		sc.showsRules = append(sc.showsRules, "failure-not-recorded")
	case fault.status >= http.StatusInternalServerError:
		sc.showsRules = append(sc.showsRules, "status-not-counted")
	}
	if fault == hang && !sc.allowsSlowCalls(g) && !g.Breaker.SlowCallDuration.Origin.IsDefault() {
		sc.also(g.slowCalls())
	}
}

// statuses are the usual ones, and those that the route's filters name.
func (r *entry) statuses() []int {
	statuses := []int{404, 500, 502, 503, 504}
	for _, g := range r.guards {
		statuses = append(statuses, g.StatusCodes.Value...)
	}
	if r.Retry != nil {
		statuses = append(statuses, r.Retry.Statuses.Value...)
	}
	slices.Sort(statuses)
	return slices.DeleteFunc(slices.Compact(statuses), func(status int) bool { return status < http.StatusBadRequest })
}

// addToOutline makes one outline of the scenarios that differ only in the upstream's status.
func addToOutline(outlines []scenario, s scenario, status int) []scenario {
	code := strconv.Itoa(status)
	s.name = strings.Replace(s.name, code, statusColumn, 1)
	for i, step := range s.steps {
		if rest, ok := strings.CutSuffix(step.text, " "+code); ok {
			s.steps[i].text = rest + " " + statusColumn
		}
	}
	i := slices.IndexFunc(outlines, func(o scenario) bool {
		return o.name == s.name && slices.Equal(o.steps, s.steps) && slices.Equal(o.showsRules, s.showsRules)
	})
	if i < 0 {
		i, outlines = len(outlines), append(outlines, s)
	}
	outlines[i].statuses = append(outlines[i].statuses, code)
	return outlines
}
