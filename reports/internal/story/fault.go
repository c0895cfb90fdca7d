package story

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/reports/record"
)

// Fault is one behaviour of a service, for as long as it lasted.
type Fault struct {
	record.Fault
	End time.Duration

	// next is what replaced it, or nil.
	next *Fault
	// tooLate is the shortest timeout in the scenario, if any.
	tooLate time.Duration
	// hits reached the mock and got a failure; refused calls found no mock to count them.
	hits, refused int64
	// firstServed is when the first request sent in this span had its answer from the upstream.
	firstServed time.Duration
}

// Subject is the service, instance and path that the fault applies to.
func (f *Fault) Subject() string {
	subject := f.Service
	if f.Instance > 0 {
		subject += fmt.Sprintf(" #%d", f.Instance)
	}
	if f.Path != "" {
		subject += " " + f.Path
	}
	return subject
}

func (s *PlayedScenario) spanFaults() {
	slices.SortStableFunc(s.Faults, func(a, b *Fault) int { return cmp.Compare(a.At, b.At) })
	for i, fault := range s.Faults {
		fault.End = s.End
		for _, limit := range s.Limits {
			if !limit.Asserted && (fault.tooLate == 0 || limit.Value < fault.tooLate) {
				fault.tooLate = limit.Value
			}
		}
		for _, later := range s.Faults[i+1:] {
			if later.covers(fault) {
				fault.End, fault.next = later.At, later
				break
			}
		}
	}
}

func (f *Fault) covers(other *Fault) bool {
	return f.Service == other.Service && (f.Instance == 0 || f.Instance == other.Instance) && (f.Path == "" || f.Path == other.Path)
}

func (f *Fault) holds(at time.Duration) bool { return at >= f.At && (at < f.End || f.next == nil) }

func (f *Fault) addHit(batch record.Hits, hit *record.Hit) {
	failed := hit.Reply != record.ReplyStatus && hit.Reply != record.ReplyTrickle && hit.Reply != record.ReplyStream || hit.Status >= http.StatusBadRequest || f.tooLate > 0 && hit.Delay >= f.tooLate
	if failed && f.holds(hit.At) && batch.Service == f.Service && (f.Instance == 0 || f.Instance == batch.Instance) && pathMatches(f.Path, hit.Path) {
		f.hits++
	}
}

func pathMatches(pattern, target string) bool {
	if pattern == "" {
		return true
	}
	target, _, _ = strings.Cut(target, "?")
	if prefix, open := strings.CutSuffix(pattern, "/**"); open {
		segments := strings.Split(target, "/")
		pattern, target = prefix, strings.Join(segments[:min(len(segments), strings.Count(prefix, "/")+1)], "/")
	}
	matches, _ := path.Match(pattern, target)
	return matches
}

func (f *Fault) addRequest(traffic *Traffic, r *record.Request, kind Kind) {
	if !slices.Contains(traffic.Services, f.Service) {
		return
	}
	// A request that was due just before the fault can still meet it.
	if r.EndedBy == record.ByConnectionFault && r.Attempts == 0 && (f.holds(r.Due) || f.holds(r.Due+r.Latency)) {
		f.refused++
	}
	if !f.holds(r.Due) {
		return
	}
	// In load for several services, an answer may have come from one that was never at fault.
	if end := r.Due + r.Latency; kind.Served() && len(traffic.Services) == 1 && (f.firstServed == 0 || end < f.firstServed) {
		f.firstServed = end
	}
}
