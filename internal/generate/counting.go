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
func counts(fault answer, subject string) func(*trial) {
	return func(t *trial) {
		t.send(1, fault)
		var verdicts []string
		names := map[string][]string{}
		for _, g := range t.guards {
			if _, certain := t.agreed(g.failures()); !certain {
				continue
			}
			reading := t.worlds[0].read(g)
			verdict := describeBooking(reading)
			if names[verdict] == nil {
				verdicts = append(verdicts, verdict)
			}
			names[verdict] = append(names[verdict], g.Name)
			t.also(g.namesLimit(), g.failures())
			t.noteBooking(g, fault, reading)
		}
		if len(verdicts) == 0 {
			t.fail(t.doubt(t.guards[0].failures()))
			return
		}
		for i, verdict := range verdicts {
			verdicts[i] = verdict + " " + strings.Join(names[verdict], " and ")
		}
		t.name = subject + " " + strings.Join(verdicts, ", but ")
		if _, certain := t.agreed(received); certain && t.worlds[0].hits > 1 {
			t.name += fmt.Sprintf(", after %d attempts", t.worlds[0].hits)
			if fault.status != 0 || t.method != http.MethodGet {
				t.showsRules = append(t.showsRules, "retry-amplification")
			}
		}
		if fault == hang {
			t.also(t.endedInTime(), endedBy(record.ByTimeLimiter, record.ByResponseTimeout))
		}
		if fault != down {
			t.also(received)
		}
		t.also(fromUpstream(), status())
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
func (t *trial) noteBooking(g *guard, fault answer, reading model.Reading) {
	passedOn := t.worlds[0].endings[0].source == record.FromUpstream
	switch {
	case reading.Failed > 0:
	case !passedOn:
		t.showsRules = append(t.showsRules, "failure-not-recorded")
	case fault.status >= http.StatusInternalServerError:
		t.showsRules = append(t.showsRules, "status-not-counted")
	}
	if fault == hang && !t.allowsSlowCalls(g) && !g.Breaker.SlowCallDuration.Origin.IsDefault() {
		t.also(g.slowCalls())
	}
}

// statuses are the usual ones, and those that the route's filters name.
func (r *route) statuses() []int {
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

func fallsBack(t *trial) {
	t.name = "The fallback answers a " + t.request.Method
	t.send(1, reset)
	t.then(fromFallback())
	// An application's own error page can pass for a fallback.
	t.then(stated("no response has status 404"), stated("no response has status 405"))
	if t.worlds[0].lost != "" && t.retries(t.method) {
		t.showsRules = []string{retriedFallback}
	}
	if t.request.Method != http.MethodGet {
		t.notes = append(t.notes, "A forward keeps the request's method, so a fallback that is mapped for GET alone answers 405.")
	}
}
