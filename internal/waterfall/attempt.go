package waterfall

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

// addAttempts works out each attempt's end, since a mock logs only the arrival and what it means to do.
func (w *Waterfall) addAttempts() {
	hits := slices.SortedStableFunc(slices.Values(w.evidence.hits), func(a, b hit) int { return cmp.Compare(a.At, b.At) })
	for i, h := range hits {
		row := &Row{Kind: Attempt, Span: span.Span{Service: h.mock, Name: h.Method + " " + h.Path, Kind: span.Server, At: h.At}}
		row.Outcome, row.Failed = h.answer()
		if h.instance > 1 {
			row.Tags = append(row.Tags, span.Tag{Name: "instance", Value: strconv.Itoa(h.instance)})
		}
		answered := h.At + h.Delay
		if h.Reply == record.ReplyHang {
			answered = judge.Forever
		}
		parent, givenUp := w.callerOf(h, answered)
		next := slices.IndexFunc(hits[i+1:], h.isRepeatedBy)
		if next >= 0 && w.spans[h.caller] == nil && hits[i+1+next].At < min(answered, givenUp) {
			givenUp, row.unsure = hits[i+1+next].At, true
			row.Tags = append(row.Tags, span.Tag{Name: "end", Value: "not seen, so drawn up to the next attempt"})
		}
		end, slack := answered, clockSlack
		if row.Failed {
			// The caller's failure may be this very answer, read off another clock.
			slack *= 10
		}
		switch lasts := h.Reply == record.ReplyStream || h.Reply == record.ReplyTrickle; {
		case h.Reply == record.ReplyHang:
			end = givenUp
		case answered-slack > givenUp:
			end, row.Planned, row.Failed = givenUp, h.Delay, true
			row.Outcome = fmt.Sprintf("cut off; %s was due after %s", row.Outcome, judge.Brief(h.Delay))
		case lasts && next < 0 && w.evidence.Request.Source == record.FromUpstream:
			end = w.request.End()
		case lasts:
			end = givenUp
		}
		if row.Took = max(0, end-h.At); next >= 0 || slices.ContainsFunc(hits[:i], h.isRepeatedBy) {
			nth := len(slices.DeleteFunc(slices.Clone(hits[:i+1]), func(other hit) bool { return !h.isRepeatedBy(other) }))
			row.Name = fmt.Sprintf("attempt %d: %s", nth, row.Name)
		}
		parent.adopt(row)
	}
}

func (h hit) isRepeatedBy(other hit) bool {
	return h.mock == other.mock && h.Method == other.Method && h.Path == other.Path
}

func (h hit) answer() (outcome string, failed bool) {
	status := strconv.Itoa(h.Status)
	switch h.Reply {
	case record.ReplyHang:
		return "hung", true
	case record.ReplyReset:
		return "reset", true
	case record.ReplyEmpty:
		return "no answer", true
	case record.ReplyGarbage:
		return "garbage", true
	case record.ReplyCutBody:
		return status + " with a broken body", true
	case record.ReplyTrickle:
		status += " trickled"
	case record.ReplyStream:
		status += " streamed"
	case record.ReplyStatus:
	}
	return status, h.Status >= 500
}

// callerOf is the row that made an attempt, and when that stopped waiting for it.
func (w *Waterfall) callerOf(h hit, answered time.Duration) (caller *Row, givenUp time.Duration) {
	givenUp = w.request.End()
	if caller = w.spans[h.caller]; caller != nil && caller.isCall() {
		givenUp = min(givenUp, caller.End())
	} else {
		caller = cmp.Or(w.breakerOf(h, answered), w.entry).innermost(func(outer *Row) bool {
			return outer.Kind == Span && outer.At <= h.At && h.At < outer.End()
		})
	}
	for outer := caller; outer != nil; outer = outer.parent {
		if outer.Kind == Breaker {
			if outer.Failed {
				givenUp = min(givenUp, outer.End())
			}
			break
		}
	}
	return caller, givenUp
}

// breakerOf picks, of the breakers' calls that were under way, the one in the innermost app that ended most nearly with the attempt.
func (w *Waterfall) breakerOf(h hit, answered time.Duration) (best *Row) {
	miss := func(r *Row) time.Duration {
		off := (r.End() - min(answered, w.request.End())).Abs()
		if r.Service == w.entry.Service {
			off += w.request.Took
		}
		return off
	}
	for _, r := range w.breakers {
		during := r.Took > 0 && r.At-r.lateness() <= h.At && h.At <= r.End()
		// It was the inner call that gave this attempt up.
		if !r.Failed && answered-clockSlack > r.End() && slices.ContainsFunc(r.children, func(inner *Row) bool { return inner.Kind == Breaker && inner.Failed }) {
			continue
		}
		if during && (best == nil || miss(r) <= miss(best)) {
			best = r
		}
	}
	return best
}
