package waterfall

import (
	"cmp"
	"slices"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

// A Sample keeps a scenario's first requests, and the first and the slowest of each outcome of each traffic.
const (
	keptAtFirst       = 100
	firstPerOutcome   = 10
	slowestPerOutcome = 5
	mostParts         = 500

	mostSpansInTrace = 200
	mostBytesHeld    = 32 << 20
)

// Set has a bit for each request in it.
type Set map[Key]uint64

// Add puts a request in.
func (s Set) Add(k Key) { s[Key{k.Traffic, k.Seq >> 6}] |= 1 << (k.Seq & 63) }

// Has reports whether a request is in.
func (s Set) Has(k Key) bool { return s[Key{k.Traffic, k.Seq >> 6}]&(1<<(k.Seq&63)) != 0 }

// Sample decides, as each request ends, whether its spans are kept. They may come before that or after it.
type Sample struct {
	// Dropped counts the spans that were wanted, and were past a limit.
	Dropped int

	kept    map[Key]*kept
	classes map[class]*members
	// spans are those of the kept requests, and of those that have yet to end.
	spans       map[Key][]span.Span
	ended       Set
	seen, parts int
	bytes       int
}

type kept struct {
	*Evidence
	reasons int
}

// class is one outcome, or else one part, of a traffic.
type class struct {
	traffic, status int
	ender           record.Ender
	broke           record.Break
	source          record.Source
	sampled         bool
	part            string
}

type members struct {
	count int
	// slowest has the fastest of them first.
	slowest []*kept
}

// NewSample is for one scenario.
func NewSample() *Sample {
	return &Sample{kept: map[Key]*kept{}, classes: map[class]*members{}, spans: map[Key][]span.Span{}, ended: Set{}}
}

// AddSpan takes spans of sampled requests only. It drops the span of a request that has ended and is not kept, and one that was sent twice.
func (s *Sample) AddSpan(key Key, added span.Span) {
	held := s.spans[key]
	switch {
	case s.ended.Has(key) && s.kept[key] == nil:
	case slices.ContainsFunc(held, func(other span.Span) bool { return other.ID == added.ID && other.Kind == added.Kind }):
	case s.bytes > mostBytesHeld, len(held) >= mostSpansInTrace && (!isTop(added) || slices.ContainsFunc(held, isTop)):
		s.Dropped++
	default:
		s.spans[key], s.bytes = append(held, added), s.bytes+added.Size()
	}
}

// AddRequest takes a request that has ended. The slowest of each part, if one is named, is kept as well.
func (s *Sample) AddRequest(traffic *record.Traffic, r *record.Request, part string) {
	key, sampled := Key{traffic.ID, r.Seq}, traffic.Tracing.Sampled(r.Seq)
	keep := func() *kept {
		if s.kept[key] == nil {
			s.kept[key] = &kept{Evidence: NewEvidence(traffic, r)}
		}
		s.kept[key].reasons++
		return s.kept[key]
	}
	outcome := s.membersOf(class{traffic.ID, r.Status, r.EndedBy, r.Break, r.Source, sampled, ""})
	if s.seen++; s.seen <= keptAtFirst || outcome.count <= firstPerOutcome {
		keep()
	}
	s.rank(outcome, slowestPerOutcome, r, keep)
	if of := (class{traffic: traffic.ID, part: part}); part != "" && (s.classes[of] != nil || s.parts < mostParts) {
		if s.classes[of] == nil {
			s.parts++
		}
		s.rank(s.membersOf(of), 1, r, keep)
	}
	if sampled {
		if s.ended.Add(key); s.kept[key] == nil {
			s.forget(key)
		}
	}
}

func (s *Sample) membersOf(c class) *members {
	m := s.classes[c]
	if m == nil {
		m = &members{}
		s.classes[c] = m
	}
	m.count++
	return m
}

func (s *Sample) rank(m *members, places int, r *record.Request, keep func() *kept) {
	if len(m.slowest) == places {
		fastest := m.slowest[0]
		if r.Latency <= fastest.Request.Latency {
			return
		}
		m.slowest = slices.Delete(m.slowest, 0, 1)
		if fastest.reasons--; fastest.reasons == 0 {
			s.forget(fastest.Key())
		}
	}
	at, _ := slices.BinarySearchFunc(m.slowest, r, func(k *kept, r *record.Request) int { return cmp.Compare(k.Request.Latency, r.Latency) })
	m.slowest = slices.Insert(m.slowest, at, keep())
}

func (s *Sample) forget(key Key) {
	for _, held := range s.spans[key] {
		s.bytes -= held.Size()
	}
	delete(s.spans, key)
	delete(s.kept, key)
}

// Spans are those that have come of a request, and whether it is kept.
func (s *Sample) Spans(key Key) (spans []span.Span, isKept bool) {
	return s.spans[key], s.kept[key] != nil
}

// Kept lists the requests in order, each with its spans so far.
func (s *Sample) Kept() []*Evidence {
	var all []*Evidence
	for key, k := range s.kept {
		all = append(all, &Evidence{Traffic: k.Traffic, Request: k.Request, Spans: s.spans[key]})
	}
	slices.SortFunc(all, func(a, b *Evidence) int {
		return cmp.Or(cmp.Compare(a.Traffic.ID, b.Traffic.ID), cmp.Compare(a.Request.Seq, b.Request.Seq))
	})
	return all
}

// AwaitsSpans reports whether an app that traces has yet to send the first span of a request that it answered.
func (e *Evidence) AwaitsSpans() bool {
	return e.Traffic.Tracing.Sampled(e.Request.Seq) && !e.Traffic.Tracing.OwnIDs && e.Request.Break == record.Unbroken && !slices.ContainsFunc(e.Spans, isTop)
}
