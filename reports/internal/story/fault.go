package story

import (
	"cmp"
	"fmt"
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
	// hits reached the mock; refused calls found no mock to count them.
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

func (s *Scenario) spanFaults() {
	slices.SortStableFunc(s.Faults, func(a, b *Fault) int { return cmp.Compare(a.At, b.At) })
	for i, fault := range s.Faults {
		fault.End = s.End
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
	if f.holds(hit.At) && batch.Service == f.Service && (f.Instance == 0 || f.Instance == batch.Instance) && pathMatches(f.Path, hit.Path) {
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
	if !f.holds(r.Due) || !slices.Contains(traffic.Services, f.Service) {
		return
	}
	if r.EndedBy == record.ByConnectionFault && r.Attempts == 0 {
		f.refused++
	}
	// In load for several services, an answer may have come from one that was never at fault.
	if end := r.Due + r.Latency; kind.Served() && len(traffic.Services) == 1 && (f.firstServed == 0 || end < f.firstServed) {
		f.firstServed = end
	}
}
