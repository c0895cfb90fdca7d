package waterfall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
)

type stretch struct{ from, to time.Duration }

func (s stretch) of(r *Row) stretch { return stretch{max(s.from, r.At), min(s.to, r.End())} }

// covered is the time that lies in at least one of the stretches.
func covered(stretches []stretch) (total time.Duration) {
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.from, b.from) })
	reached := -judge.Forever
	for _, s := range stretches {
		if from := max(s.from, reached); s.to > from {
			total, reached = total+s.to-from, s.to
		}
	}
	return total
}

func (w *Waterfall) whole() stretch { return stretch{w.request.At, w.request.End()} }

// Entered reports whether the app that took the request has sent its span of it.
func (w *Waterfall) Entered() bool { return w.entry.Kind == Span }

// Reached reports whether anything shows the request in a mock, an app or a service.
func (w *Waterfall) Reached(name string) bool {
	return slices.ContainsFunc(w.Rows[1:], func(r *Row) bool { return r.Service == name || r.Peer == name })
}

// CallsAreAnswered reports whether the other end of each call that an app made has been heard from.
func (w *Waterfall) CallsAreAnswered() bool { return !slices.ContainsFunc(w.Rows, (*Row).leadsOut) }

// leadsOut holds for a call, or a breaker's account of one, with nothing under it.
func (r *Row) leadsOut() bool {
	return (r.isCall() || r.Kind == Breaker) && len(r.children) == 0 && r.Took > 0
}

// TimeAtMock bounds how long the request waited for a mock.
func (w *Waterfall) TimeAtMock(name string) (least, most time.Duration) {
	var sure, possible []stretch
	for _, r := range w.Rows {
		if r.Kind == Attempt && r.Service == name {
			if possible = append(possible, stretch{r.At, r.End()}); !r.unsure {
				sure = append(sure, stretch{r.At, r.End()})
			}
		}
	}
	if slices.Contains(w.evidence.unjoined, name) {
		possible = append(possible, w.whole())
	}
	return covered(sure), covered(possible)
}

// TimeInApp bounds how long the request was in an app or a service, with the calls that this made. Any call
// of which the other end has not been heard may have gone there.
func (w *Waterfall) TimeInApp(name string) (least, most time.Duration) {
	var sure, possible []stretch
	for _, r := range w.Rows {
		switch in := w.whole().of(r); {
		case r.Kind == Span && (r.Service == name || r.isCall() && r.Peer == name), r.Kind == App && r.Service == name:
			sure, possible = append(sure, in), append(possible, in)
		case r.Kind == App, r.leadsOut():
			possible = append(possible, in)
		}
	}
	return covered(sure), covered(possible)
}

// Share is time that a request spent in one place, and in nothing that was called from there.
type Share struct {
	// Place is such as "in ai-service".
	Place string
	Took  time.Duration
}

// Shares are the places that took a hundredth of the time or more, the longest first.
func (w *Waterfall) Shares() []Share {
	own := map[string][]stretch{}
	var visit func(r *Row, within stretch)
	visit = func(r *Row, within stretch) {
		within = within.of(r)
		place, from := w.placeOf(r), within.from
		for _, child := range r.children {
			// With nothing under it, a breaker says no more than its app does, and may cover a sibling's time.
			if child.Kind == Breaker && len(child.children) == 0 && child.Service == r.Service {
				continue
			}
			own[place] = append(own[place], stretch{from, min(child.At, within.to)})
			from = max(from, child.End())
			visit(child, within)
		}
		own[place] = append(own[place], stretch{from, within.to})
	}
	visit(w.request, w.whole())
	var shares []Share
	for place, stretches := range own {
		if took := covered(stretches); took > 0 && took >= w.request.Took/100 {
			shares = append(shares, Share{place, took})
		}
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Took, a.Took), cmp.Compare(a.Place, b.Place)) })
	return shares
}

func (w *Waterfall) placeOf(r *Row) string {
	switch {
	case r.Kind == Request:
		return "between the client and " + w.entry.Service
	case r.Kind == Lag:
		return "waiting for the harness to send it"
	case r.Kind == Fallback:
		return "in the fallback of " + r.Service
	case r.isCall() && len(r.children) == 0 && r.Peer != "":
		return "in " + r.Peer
	case r.isCall() && len(r.children) == 0:
		return fmt.Sprintf("in a call from %s (%s)", r.Service, r.Name)
	case r.Kind != Attempt && len(w.evidence.unjoined) > 0, r.Kind != Span && w.mayHaveCalled():
		return "in " + r.Service + " or what it called"
	}
	return "in " + r.Service
}

// mayHaveCalled holds where an upstream may have been at work that left neither a hit nor a span.
func (w *Waterfall) mayHaveCalled() bool {
	return !w.Entered() && len(w.evidence.hits) == 0 && !slices.ContainsFunc(w.evidence.events, func(v event) bool { return v.Type == rejected })
}

// Account is such as "1.2s in ai-service and 90ms in gateway". It is empty if the evidence does not divide the time up.
func (w *Waterfall) Account() string {
	const mostNamed = 3
	shares := w.Shares()
	if len(shares) == 0 || len(w.Rows) <= 2 && !w.Entered() {
		return ""
	}
	var parts []string
	for _, share := range shares[:min(len(shares), mostNamed)] {
		parts = append(parts, judge.Brief(share.Took).String()+" "+share.Place)
	}
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return parts[0]
}
