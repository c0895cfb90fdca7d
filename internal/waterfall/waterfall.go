package waterfall

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/reports/record"
)

// Kind is the source of a row.
type Kind string

// An App row stands for an app that sent no span of the request, and a Lag row for the harness's own lateness.
const (
	Request  Kind = "request"
	Lag      Kind = "lag"
	App      Kind = "app"
	Span     Kind = "span"
	Breaker  Kind = "breaker"
	Attempt  Kind = "attempt"
	Fallback Kind = "fallback"
)

// Row is one bar of a waterfall.
type Row struct {
	Kind Kind
	// The span of a row that no app sent has no ids. Its Service is the app or mock in which the time passed.
	span.Span
	// Outcome says in a few words how it ended.
	Outcome string
	Depth   int
	// Planned is how long a mock meant to take over an attempt that was cut off.
	Planned time.Duration

	// unsure marks an attempt that its caller gave up at some unknown time before End.
	unsure   bool
	parent   *Row
	children []*Row
}

// End is on the run's clock, as At is.
func (r *Row) End() time.Duration { return r.At + r.Took }

// Waterfall has the request as its first row, and each other row after the one that it is part of.
type Waterfall struct {
	Rows []*Row

	evidence *Evidence
	// entry is the row of the app that took the request.
	request, entry *Row
	spans          map[string]*Row
	breakers       []*Row
}

// Build lays a request's evidence out.
func Build(e *Evidence) *Waterfall {
	r := e.Request
	target := ""
	if targets := e.Traffic.Targets; len(targets) > 0 {
		target = targets[uint64(r.Seq)%uint64(len(targets))]
	}
	w := &Waterfall{evidence: e, spans: map[string]*Row{}, request: &Row{
		Kind: Request, Span: span.Span{ID: span.ClientID, Service: "client", Name: target, Kind: span.Client, At: r.Due, Took: r.Latency}, Outcome: judge.Outcome(r),
	}}
	w.request.Failed = r.Break != record.Unbroken || r.Status >= 500 || r.Source == record.FromFallback
	if r.Lag >= max(time.Millisecond, r.Latency/100) {
		w.request.adopt(&Row{Kind: Lag, Span: span.Span{Service: "client", Name: "waiting to be sent", At: r.Due, Took: r.Lag}})
	}
	w.addSpans()
	w.addBreakers()
	w.addAttempts()
	w.addFallback()
	w.list(w.request, 0)
	return w
}

func (w *Waterfall) list(row *Row, depth int) {
	row.Depth, w.Rows = depth, append(w.Rows, row)
	slices.SortStableFunc(row.children, func(a, b *Row) int { return cmp.Compare(a.At, b.At) })
	for _, child := range row.children {
		w.list(child, depth+1)
	}
}

func (r *Row) adopt(child *Row) {
	if old := child.parent; old != nil {
		old.children = slices.DeleteFunc(old.children, func(other *Row) bool { return other == child })
	}
	child.parent, r.children = r, append(r.children, child)
}

func (r *Row) isWithin(other *Row) bool {
	return r != nil && (r == other || r.parent.isWithin(other))
}

func (r *Row) isCall() bool { return r.Kind == Span && r.Span.Kind == span.Client }

func (r *Row) holdsMiddleOf(other *Row) bool {
	middle := other.At + other.Took/2
	return r.At <= middle && middle < r.End()
}

// lateness is how far a breaker's row may lag its call, whose event is stamped some time after it has ended.
func (r *Row) lateness() time.Duration { return clockSlack + r.Took/10 }

// innermost goes down from a row for as long as a child suits.
func (r *Row) innermost(suits func(*Row) bool) *Row {
	for _, child := range r.children {
		if child.Kind != Attempt && suits(child) {
			return child.innermost(suits)
		}
	}
	return r
}

// shown is an app's name for the reader, to whom a service is no gateway.
func (w *Waterfall) shown(app string) string {
	if app == underTest {
		return cmp.Or(w.evidence.Traffic.Tracing.Subject, underTest)
	}
	return app
}

// isTop holds for the first span of a trace. With B3's shared spans, that has the id of its caller.
func isTop(s span.Span) bool { return s.Parent == span.ClientID || s.ID == span.ClientID }

func (w *Waterfall) addSpans() {
	e, app := w.evidence, w.shown(w.evidence.app())
	skew, calls := e.skew(), map[string]*Row{}
	var rows []*Row
	for _, s := range e.Spans {
		s.At -= skew
		row := &Row{Kind: Span, Span: s}
		if rows = append(rows, row); row.isCall() {
			calls[s.ID] = row
		}
		if w.spans[s.ID] == nil || !row.isCall() {
			w.spans[s.ID] = row
		}
		if isTop(s) && s.Service == app && (w.entry == nil || s.Took > w.entry.Took) {
			w.entry = row
		}
	}
	if w.entry == nil {
		w.entry = &Row{Kind: App, Span: span.Span{Service: app, Name: "as the client saw it", At: e.sent(), Took: e.ended() - e.sent()}}
	}
	w.request.adopt(w.entry)
	for _, row := range rows {
		parent := w.spans[row.Parent]
		if shared := calls[row.ID]; shared != nil && !row.isCall() {
			parent = shared
		}
		if parent == nil || parent.isWithin(row) {
			parent = w.entry
		}
		if row != w.entry {
			parent.adopt(row)
		}
	}
}

// skew is 0 unless the first span lies outside the request, as when an app runs on another machine.
func (e *Evidence) skew() time.Duration {
	i := slices.IndexFunc(e.Spans, isTop)
	if i < 0 {
		return 0
	}
	top := e.Spans[i]
	if top.At >= e.sent()-clockSlack && (top.At <= e.ended() || e.Request.Break != record.Unbroken) {
		return 0
	}
	return top.At - e.sent() - max(0, e.ended()-e.sent()-top.Took)/2
}

const succeeded, rejected = "SUCCESS", "NOT_PERMITTED"

var outcomes = map[string]string{
	succeeded: "counted a success", "ERROR": "counted a failure", "IGNORED_ERROR": "ignored a failure", rejected: "rejected the call",
}

func (w *Waterfall) addBreakers() {
	longestFirst := slices.SortedStableFunc(slices.Values(w.evidence.events), func(a, b event) int { return cmp.Compare(b.Took, a.Took) })
	for _, v := range longestFirst {
		row := &Row{Kind: Breaker, Outcome: outcomes[v.Type], Span: span.Span{
			Service: w.shown(v.app), Name: "breaker " + v.Breaker, At: v.At - v.Took, Took: v.Took, Failed: v.Type != succeeded,
		}}
		if v.Error != "" {
			class, _, _ := strings.Cut(v.Error, ":")
			row.Outcome += ": " + class[strings.LastIndexAny(class, ".$")+1:]
			row.Tags = append(row.Tags, span.Tag{Name: "error", Value: v.Error})
		}
		if v.guessed {
			row.Tags = append(row.Tags, span.Tag{Name: "matched", Value: "by time, among requests that ran side by side"})
		}
		parent := w.entry.innermost(func(outer *Row) bool {
			ownApp := outer.Service == row.Service
			return outer.holdsMiddleOf(row) && outer.Took >= row.Took-row.lateness() &&
				(ownApp && !outer.isCall() || !ownApp && row.Service != w.entry.Service)
		})
		for _, inner := range slices.Clone(parent.children) {
			if inner.Kind == Span && row.holdsMiddleOf(inner) {
				row.adopt(inner)
			}
		}
		parent.adopt(row)
		w.breakers = append(w.breakers, row)
	}
}

// addFallback gives the fallback what follows the last failure of the entry's breakers.
func (w *Waterfall) addFallback() {
	if w.evidence.Request.Source != record.FromFallback {
		return
	}
	end := min(w.entry.End(), w.request.End())
	start := time.Duration(-1)
	for _, breaker := range w.breakers {
		if breaker.Failed && breaker.Service == w.entry.Service {
			start = max(start, min(breaker.End(), end))
		}
	}
	if start < 0 {
		start = end
	}
	row := &Row{Kind: Fallback, Outcome: "wrote the response", Span: span.Span{Service: w.entry.Service, Name: "fallback", At: start, Took: end - start}}
	parent := w.entry.innermost(func(outer *Row) bool {
		return outer.Kind == Breaker && !outer.Failed && outer.Service == row.Service && outer.At <= start && start < outer.End()
	})
	for _, inner := range slices.Clone(parent.children) {
		if inner.At >= start && row.Took > 0 && (inner.Kind != Breaker || inner.End() > start) {
			row.adopt(inner)
		}
	}
	parent.adopt(row)
}
