package attribution

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/reports/record"
)

// settleOpaque is for a way that is written in code: a service's endpoint, or a WebMVC gateway's route. It
// may pass several breakers and call several upstreams. The last of those to fail ended the request.
func (c call) settleOpaque(named []*Event, events Events, alone bool) {
	r := c.Request
	if c.Writer != "" && !c.errorPage() && r.Status == c.LastHit.Status && c.LastHit.answeredBy(ended(*r)) {
		r.EndedBy, r.Source = record.ByUpstream, record.FromUpstream
		if r.Break != record.Unbroken {
			r.EndedBy = record.ByConnectionFault
		}
		return
	}
	outcomes, sure := c.lastEvents(named, events, alone)
	if !sure {
		c.failed(record.ByUnknown, false)
		return
	}
	for _, event := range slices.Backward(outcomes) {
		// An outer breaker sees whatever the app's code made of the inner failure.
		if event.Ender != record.ByUnknown && event.Ender != record.ByGateway {
			c.failed(event.Ender, true)
			return
		}
	}
	c.settleByMocks(len(outcomes) > 0, slices.ContainsFunc(outcomes, func(e *Event) bool { return e.Ender == record.ByGateway }))
}

// lastEvents gives each breaker's last word on the request, in order of time. An event that names no
// request counts if no other request was in flight, or if all that may be this one's say the same.
func (c call) lastEvents(named []*Event, events Events, alone bool) (last []*Event, sure bool) {
	from, to := sent(*c.Request), ended(*c.Request)
	byBreaker := map[string]*Event{}
	for _, event := range named {
		byBreaker[event.Breaker] = event
	}
	for breaker, all := range events {
		candidates := slices.DeleteFunc(slices.Clone(between(all, from, to)), func(e *Event) bool {
			return e.Claimed || e.At-e.Took < from-clockSlack
		})
		if len(candidates) == 0 || byBreaker[breaker] != nil {
			continue
		}
		if alone {
			// The slack between the clocks must not lend this request an event of the next.
			for i, event := range candidates {
				if event.At <= to || i == 0 && event.Took > clockSlack {
					byBreaker[breaker], event.Claimed = event, true
				}
			}
			continue
		}
		passed := slices.Contains(c.Route.Breakers, breaker)
		switch first := candidates[0]; {
		case !passed && len(c.Route.Breakers) > 0:
		case slices.ContainsFunc(candidates, func(e *Event) bool { return e.Ender != first.Ender }), !passed && first.Ender != record.ByUnknown:
			return nil, false
		default:
			byBreaker[breaker] = first
		}
	}
	for _, event := range byBreaker {
		last = append(last, event)
	}
	slices.SortFunc(last, func(a, b *Event) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Breaker, b.Breaker)) })
	return last, true
}

// settleByMocks is for a request of which no breaker blames the upstream. A breaker books an exception
// that is not on its list as a success, and a call may have no breaker. guarded says that a breaker saw
// the request, and threw that one saw an exception of the app's own.
func (c call) settleByMocks(guarded, threw bool) {
	r, end := c.Request, ended(*c.Request)
	lastAt := map[string]attempt{}
	for _, made := range c.Hits {
		lastAt[made.Mock] = made
	}
	var fault *attempt
	for _, made := range c.Hits {
		if made == lastAt[made.Mock] && !made.healthyBy(end) {
			fault = &made
		}
	}
	switch {
	case c.Dropped:
		c.failed(record.ByConnectionFault, true)
	case fault != nil && !fault.answeredBy(end):
		c.failed(record.ByUnknown, true)
	case fault != nil:
		c.failed(fault.ender(), true)
	case slices.ContainsFunc(c.Nearby, func(made attempt) bool { return !made.healthyBy(made.At + made.Delay) }):
		c.failed(record.ByUnknown, threw)
	case c.Refusing && r.Attempts == 0 && r.Status >= http.StatusInternalServerError:
		c.failed(record.ByConnectionFault, true)
	case c.Refusing && (len(c.Route.Upstreams) > 1 || r.Attempts == 0):
		c.failed(record.ByUnknown, threw)
	case threw:
		c.failed(record.ByGateway, true)
	case r.Status == http.StatusTooManyRequests:
		r.EndedBy, r.Source = record.ByRateLimiter, record.FromGateway
	case r.Status >= http.StatusBadRequest && !c.Route.Mocked:
		c.failed(record.ByUnknown, false)
	case r.Status >= http.StatusBadRequest || c.Threw:
		r.EndedBy, r.Source = record.ByGateway, record.FromGateway
	case r.Break != record.Unbroken:
		r.EndedBy, r.Source = record.ByConnectionFault, record.FromUpstream
	case len(c.Hits)+len(c.Nearby) == 0 && !guarded && c.Route.Mocked:
		r.EndedBy, r.Source = record.ByGateway, record.FromGateway
	case len(c.Hits)+len(c.Nearby) == 0 && !guarded && c.Route.Upstream == "":
		// The app's code may have called a real service, or none.
	default:
		r.EndedBy, r.Source = record.ByUpstream, record.FromUpstream
	}
}

// failed names the writer of a response to a call that did, or may have, gone wrong. Where no route
// declares a fallback, an error status may as well be the app's own.
func (c call) failed(ender record.Ender, surely bool) {
	r := c.Request
	r.EndedBy = ender
	switch {
	case c.errorPage() || r.Status >= http.StatusBadRequest && r.BodySize == 0 && !c.Route.Fallback:
		r.Source = record.FromGateway
	case surely && (r.Status < http.StatusBadRequest || c.Route.Fallback):
		r.Source = c.afterFallingBack()
	}
}
