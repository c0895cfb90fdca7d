// Package waterfall lays out where one request's time went, from the mocks' hits, the breakers' events
// and whatever spans the apps sent. Like attribution, it reads no clock and no socket.
package waterfall

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

const (
	// clockSlack allows for reading two clocks on one machine.
	clockSlack = 2 * time.Millisecond
	// mostOfAKind bounds the hits, and the events, of one request.
	mostOfAKind = 100
	// mostCandidates bounds the requests that one hit or event is held against.
	mostCandidates = 64
	underTest      = "gateway"
)

// Key names a request.
type Key struct {
	Traffic int
	Seq     int64
}

// Evidence is all that is known of one request. A Gatherer adds the hits and the events.
type Evidence struct {
	Traffic *record.Traffic
	Request record.Request
	Spans   []span.Span

	hits   []hit
	events []event
	// unjoined are the mocks with a hit that may or may not be this request's.
	unjoined []string
}

type hit struct {
	record.Hit
	mock     string
	instance int
	// caller is the id of the span that made the call, if the call says.
	caller string
}

type event struct {
	record.BreakerEvent
	app string
	// guessed marks the best fit among the events of requests that ran side by side.
	guessed bool
}

// NewEvidence lets go of the response's text, and so of the batch that the request came in.
func NewEvidence(traffic *record.Traffic, r *record.Request) *Evidence {
	e := &Evidence{Traffic: traffic, Request: *r}
	e.Request.Header, e.Request.Body, e.Request.Error = "", "", strings.Clone(r.Error)
	return e
}

// Key is that of the request.
func (e *Evidence) Key() Key { return Key{e.Traffic.ID, e.Request.Seq} }

func (e *Evidence) sent() time.Duration  { return e.Request.Due + e.Request.Lag }
func (e *Evidence) ended() time.Duration { return e.Request.Due + e.Request.Latency }
func (e *Evidence) app() string          { return cmp.Or(e.Traffic.Tracing.App, underTest) }

func (e *Evidence) breakers() []string {
	if byTarget := e.Traffic.Tracing.Breakers; len(byTarget) > 0 {
		return byTarget[uint64(e.Request.Seq)%uint64(len(byTarget))]
	}
	return e.Traffic.Breakers
}

// Gatherer picks the evidence on a few requests out of all of a scenario's.
type Gatherer struct {
	byKey    map[Key]*Evidence
	byPrefix map[string]int
	bySent   []*Evidence
	// lastEnds has the latest end among bySent up to each index.
	lastEnds []time.Duration
}

// NewGatherer takes requests of one scenario.
func NewGatherer(wanted ...*Evidence) *Gatherer {
	g := &Gatherer{byKey: map[Key]*Evidence{}, byPrefix: map[string]int{}, bySent: slices.Clone(wanted)}
	slices.SortStableFunc(g.bySent, func(a, b *Evidence) int { return cmp.Compare(a.sent(), b.sent()) })
	var lastEnd time.Duration
	for _, e := range g.bySent {
		lastEnd = max(lastEnd, e.ended())
		g.lastEnds = append(g.lastEnds, lastEnd)
		g.byKey[e.Key()], g.byPrefix[e.Traffic.Tracing.Prefix] = e, e.Traffic.ID
	}
	return g
}

// AddHits joins each hit by the harness's headers, or else by its trace id, or else by its time.
func (g *Gatherer) AddHits(batch record.Hits) {
	for i := range batch.Items {
		h := &batch.Items[i]
		if key, named := RequestOf(h, g.byPrefix); named {
			g.byKey[key].addHit(batch, *h)
			continue
		}
		if span.IsTelemetry(h.Path) {
			continue
		}
		for _, e := range g.around(h.At) {
			switch {
			case h.At > e.ended():
			case e.Traffic.Tracing.Alone:
				e.addHit(batch, *h)
			case !slices.Contains(e.unjoined, batch.Service):
				e.unjoined = append(e.unjoined, strings.Clone(batch.Service))
			}
		}
	}
}

// RequestOf is the request that a hit names, given the traffic of each prefix of trace ids.
func RequestOf(h *record.Hit, byPrefix map[string]int) (key Key, named bool) {
	if h.Traffic != 0 {
		return Key{h.Traffic, h.Seq}, true
	}
	trace, _ := span.CallerIn(h.Header)
	prefix, seq, ok := span.SplitID(trace)
	return Key{byPrefix[prefix], seq}, ok && byPrefix[prefix] != 0
}

func (e *Evidence) addHit(batch record.Hits, h record.Hit) {
	if e == nil || len(e.hits) == mostOfAKind {
		return
	}
	_, caller := span.CallerIn(h.Header)
	h.Method, h.Path, h.Header, h.Body = strings.Clone(h.Method), strings.Clone(h.Path), "", ""
	e.hits = append(e.hits, hit{h, strings.Clone(batch.Service), batch.Instance, strings.Clone(caller)})
}

// AddEvents joins each event by the request that it names, or else by its time.
func (g *Gatherer) AddEvents(batch record.BreakerEvents) {
	batch.App = replica.App(batch.App)
	for _, raw := range batch.Items {
		if outcomes[raw.Type] == "" {
			continue
		}
		if raw.Traffic != 0 {
			g.byKey[Key{raw.Traffic, raw.Seq}].addEvent(event{raw, batch.App, false})
			continue
		}
		middle := raw.At - raw.Took/2
		for _, e := range g.around(min(middle, raw.At-raw.Took+clockSlack)) {
			switch {
			case middle > e.ended():
			case e.Traffic.Tracing.Alone:
				e.addEvent(event{raw, batch.App, false})
			case raw.At <= e.ended()+clockSlack && batch.App == e.app() && slices.Contains(e.breakers(), raw.Breaker):
				e.guess(event{raw, batch.App, true})
			}
		}
	}
}

// around lists the requests that may have been in flight at a moment.
func (g *Gatherer) around(at time.Duration) []*Evidence {
	first, _ := slices.BinarySearch(g.lastEnds, at)
	end := sort.Search(len(g.bySent), func(i int) bool { return g.bySent[i].sent() > at })
	return g.bySent[min(end, max(first, end-mostCandidates)):end]
}

func (e *Evidence) addEvent(added event) {
	if e == nil || len(e.events) == mostOfAKind || slices.Contains(e.events, added) {
		return
	}
	e.events = slices.DeleteFunc(e.events, func(held event) bool { return held.guessed && held.isOfBreaker(added) })
	added.app, added.Breaker, added.Type, added.Error = strings.Clone(added.app), strings.Clone(added.Breaker), strings.Clone(added.Type), strings.Clone(added.Error)
	e.events = append(e.events, added)
}

func (v event) isOfBreaker(other event) bool { return v.app == other.app && v.Breaker == other.Breaker }

// guess keeps, of the calls that lie within the request, the one that fills most of it.
func (e *Evidence) guess(candidate event) {
	isRejection := candidate.Type == rejected
	if isRejection && e.Request.EndedBy != record.ByOpenBreaker {
		return
	}
	i := slices.IndexFunc(e.events, candidate.isOfBreaker)
	if i < 0 || e.events[i].guessed && e.events[i].Type != rejected && (isRejection || candidate.Took > e.events[i].Took) {
		e.addEvent(candidate)
	}
}
