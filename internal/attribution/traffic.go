package attribution

import (
	"cmp"
	"net/http"
	"slices"
	"sort"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/reports/record"
)

// Traffic holds the evidence on one traffic step's requests until each is attributed. Give it the hits
// and events up to a moment before the requests that had ended by then.
type Traffic struct {
	ID int
	// Routes has an entry for each target, and more of them after each Reroute.
	Routes []*Way
	// SignedIn is the response header in which a mock gives its name.
	SignedIn string
	// Alone says that nothing else is in flight during any of its requests, so that time alone joins
	// hits and events to them.
	Alone bool
	// Watched says that AddErrorPage hears of every error page.
	Watched bool

	// Unjoined is set when a route's mock gets requests that cannot be told apart.
	Unjoined bool
	// Unrouted is a request that no entry point took, if there was one.
	Unrouted *record.Request
	// NeedlessTimeouts counts the requests that timed out although their mock had answered in good time.
	NeedlessTimeouts int

	// joined and named are by Seq. loose are the hits on Opaque routes' mocks that name no request.
	joined map[int64]attempts
	named  map[int64][]*Event
	loose  []attempt
	threw  map[int64]bool
	// reroutes are the Seqs from which each later set of Routes holds.
	reroutes []int64
	// callers says by mock how the routes may reach it.
	callers map[string]callers
	// waiting calls need the breakers' events.
	waiting []call

	// Every request before next has ended, and none from there on was sent before horizon.
	next    int64
	early   map[int64]time.Duration
	horizon time.Duration
}

type attempts struct {
	count int
	last  attempt
	// all is kept only on an Opaque route.
	all []attempt
}

type callers struct{ proxied, opaque bool }

// Route is that of a request.
func (t *Traffic) Route(seq int64) *Way {
	targets := int64(len(t.Routes) / (1 + len(t.reroutes)))
	set, _ := slices.BinarySearch(t.reroutes, seq+1)
	return t.Routes[int64(set)*targets+seq%targets]
}

// Reroute gives each target's route from one request on, since a new header may lead elsewhere.
func (t *Traffic) Reroute(from int64, routes []*Way) {
	t.Routes, t.reroutes, t.callers = append(t.Routes, routes...), append(t.reroutes, from), nil
}

// AddErrorPage notes a request that the app's error handling answered.
func (t *Traffic) AddErrorPage(seq int64) {
	if t.threw == nil {
		t.threw = map[int64]bool{}
	}
	t.threw[seq] = true
}

// AddHits counts a mock's hits as attempts. Behind a Spring service, any mock's hits are.
func (t *Traffic) AddHits(mock string, instance int, hits []record.Hit) {
	if t.joined == nil {
		t.joined = map[int64]attempts{}
	}
	for i := range hits {
		hit := &hits[i]
		made := attempt{mock, instance, hit.At, hit.Delay, hit.Reply, hit.Status}
		if hit.Traffic == 0 {
			t.addLoose(made)
		}
		if hit.Traffic != t.ID {
			continue
		}
		route := t.Route(hit.Seq)
		if route.Known && route.Mocked && !route.Opaque && route.Upstream != mock {
			continue
		}
		seen := t.joined[hit.Seq]
		if seen.count++; hit.At >= seen.last.At {
			seen.last = made
		}
		if route.Opaque {
			seen.all = append(seen.all, made)
		}
		t.joined[hit.Seq] = seen
	}
}

func (t *Traffic) addLoose(made attempt) {
	if t.callers == nil {
		t.callers = map[string]callers{}
	}
	by, known := t.callers[made.Mock]
	if !known {
		by.proxied = slices.ContainsFunc(t.Routes, func(r *Way) bool { return r.Known && !r.Opaque && r.Upstream == made.Mock })
		by.opaque = slices.ContainsFunc(t.Routes, func(r *Way) bool { return r.Opaque && slices.Contains(r.Upstreams, made.Mock) })
		t.callers[made.Mock] = by
	}
	if t.Unjoined = t.Unjoined || by.proxied; by.opaque {
		t.loose, t.Unjoined = append(t.loose, made), t.Unjoined || !t.Alone
	}
}

// AddEvent takes an event that names one of the requests.
func (t *Traffic) AddEvent(event *Event) {
	if t.named == nil {
		t.named = map[int64][]*Event{}
	}
	t.named[event.Seq] = append(t.named[event.Seq], event)
}

// AddEnded returns the requests that need no events, attributed, and keeps the others for Settle.
// openThroughout tells whether a breaker rejected every call between two moments.
func (t *Traffic) AddEnded(requests []record.Request, outages Outages, openThroughout func(breaker string, from, to time.Duration) bool) []record.Request {
	slices.SortStableFunc(t.loose, func(a, b attempt) int { return cmp.Compare(a.At, b.At) })
	done := requests[:0]
	for i := range requests {
		c := t.join(&requests[i], outages)
		from, to := sent(*c.Request), ended(*c.Request)
		c.Open = c.Route.Known && slices.ContainsFunc(c.Route.Breakers, func(name string) bool { return openThroughout(name, from, to) })
		t.advance(c.Request.Seq, from)
		if c.byHits() {
			delete(t.named, c.Request.Seq)
			done = append(done, *c.Request)
		} else {
			c.Request = new(*c.Request)
			t.waiting = append(t.waiting, c)
		}
	}
	t.loose = t.looseSince(t.horizon)
	return done
}

func (t *Traffic) join(r *record.Request, outages Outages) call {
	seen := t.joined[r.Seq]
	delete(t.joined, r.Seq)
	r.Attempts = seen.count
	c := call{Request: r, Route: t.Route(r.Seq), LastHit: seen.last, Hits: seen.all, Writer: judge.HeaderValue(r.Header, t.SignedIn)}
	c.Threw, c.Watched = t.threw[r.Seq], t.Watched
	delete(t.threw, r.Seq)
	from, to := sent(*r), ended(*r)
	switch {
	case c.Route.Opaque:
		t.joinByTime(&c)
		c.Refusing = slices.ContainsFunc(c.Route.Upstreams, func(mock string) bool { return outages.Silenced(mock, 0, from, to) })
	case t.Unjoined && c.Route.Mocked:
		// A filter removes the headers that join hits to requests, so no hit says nothing.
		unseen := *c.Route
		unseen.Mocked, c.Route, c.Watched = false, &unseen, false
		fallthrough
	default:
		c.Refusing = outages.Silenced(c.Route.Upstream, 0, from, to)
	}
	c.Dropped = r.Attempts > 0 && (c.Route.Opaque || c.LastHit.Mock == c.Route.Upstream) && outages.dropped(c.LastHit, to)
	turnedAway := r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed
	if turnedAway && (!c.Route.Known || c.Route.CatchAll) && r.Attempts+len(c.Nearby) == 0 && c.Writer == "" {
		t.Unrouted = new(*r)
	}
	return c
}

// joinByTime is for a client in the app's own code, which passes no headers on. The attempts of a
// request with several upstreams are those at the mock that it tried most.
func (t *Traffic) joinByTime(c *call) {
	for _, made := range t.looseSince(sent(*c.Request)) {
		if made.At > ended(*c.Request) {
			break
		}
		if slices.Contains(c.Route.Upstreams, made.Mock) {
			c.Nearby = append(c.Nearby, made)
		}
	}
	if t.Alone {
		c.Hits, c.Nearby = append(c.Hits, c.Nearby...), nil
	}
	slices.SortStableFunc(c.Hits, func(a, b attempt) int { return cmp.Compare(a.At, b.At) })
	tries := map[string]int{}
	c.Request.Attempts = 0
	for _, made := range c.Hits {
		tries[made.Mock]++
		c.LastHit, c.Request.Attempts = made, max(c.Request.Attempts, tries[made.Mock])
	}
}

func (t *Traffic) looseSince(from time.Duration) []attempt {
	return t.loose[sort.Search(len(t.loose), func(i int) bool { return t.loose[i].At >= from }):]
}

// sendingOrder is how far out of order workers that run side by side may send.
const sendingOrder = time.Second

func (t *Traffic) advance(seq int64, sentAt time.Duration) {
	if t.early == nil {
		t.early = map[int64]time.Duration{}
	}
	if seq == t.next {
		t.next, t.horizon = seq+1, max(t.horizon, sentAt-sendingOrder)
	} else {
		t.early[seq] = sentAt
	}
	for at, over := t.early[t.next]; over; at, over = t.early[t.next] {
		delete(t.early, t.next)
		t.next, t.horizon = t.next+1, max(t.horizon, at-sendingOrder)
	}
}

// Horizon is a moment before which no request that has yet to end was sent.
func (t *Traffic) Horizon() time.Duration { return t.horizon }

// Awaited names the breakers whose events Settle needs.
func (t *Traffic) Awaited() []string {
	var names []string
	for _, c := range t.waiting {
		for _, name := range c.Route.Breakers {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Settle attributes the requests that AddEnded kept, and returns them.
func (t *Traffic) Settle(events Events) []record.Request {
	var proxied []call
	for _, c := range t.waiting {
		if c.Route.Opaque {
			c.settleOpaque(t.named[c.Request.Seq], events, t.Alone)
			delete(t.named, c.Request.Seq)
		} else {
			proxied = append(proxied, c)
		}
	}
	settleProxied(proxied, events)
	for _, c := range t.waiting {
		if c.timedOutNeedlessly() {
			t.NeedlessTimeouts++
		}
	}
	return t.GiveUp()
}

// GiveUp returns the requests that AddEnded kept as they are, when no events will come.
func (t *Traffic) GiveUp() []record.Request {
	requests := make([]record.Request, len(t.waiting))
	for i, c := range t.waiting {
		requests[i] = *c.Request
	}
	t.waiting = nil
	return requests
}
