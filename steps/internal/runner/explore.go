package runner

import (
	"context"
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// mostExplored bounds the entry points that are tried when a live system starts.
const mostExplored = 20

// sample is a request for a person to try, and a mock that it reaches. Either is empty if none is known.
type sample struct {
	load.Target
	mock string
}

// explore does for the GET requests in code what a run's preflight would, since no later step can afford one:
// it would undo the faults.
func (l *Live) explore(ctx context.Context) (err error) {
	s := l.stage
	var gets, others, inCode []use
	for _, entry := range s.subjects[system.Gateway].Entries(s.carried) {
		u := use{app: system.Gateway, target: targetOf(entry)}
		switch way := s.way(u.app, u.target); {
		case entry.Obstacle != nil || !s.mayTry(u, way):
		case u.target.Method == http.MethodGet:
			if gets = append(gets, u); way.Opaque && len(inCode) < mostExplored {
				inCode = append(inCode, u)
			}
		case !entry.Endpoint: // An endpoint might keep what it is sent.
			others = append(others, u)
		}
	}
	if err := l.keeper.systems[0].tryAndWarm(ctx, s, inCode); err != nil {
		return err
	}
	if l.sample, err = s.pickSample(ctx, slices.Concat(gets, others)); err != nil {
		return err
	}
	return s.catchUp(ctx)
}

// pickSample takes the first request that passes a breaker and reaches a mock, or else the nearest to that.
func (s *stage) pickSample(ctx context.Context, uses []use) (best sample, err error) {
	for _, u := range uses[:min(len(uses), mostExplored)] {
		t, err := s.try(ctx, u.app, u.target, nil)
		switch {
		case err != nil:
			return best, err
		case !t.healthy():
		case len(t.hits) > 0 && len(t.way.Breakers)+len(t.calls) > 0:
			return sample{u.target, t.hits[0].mock}, nil
		case len(t.hits) > 0 && best.mock == "":
			best = sample{u.target, t.hits[0].mock}
		case best.URL == "":
			best.Target = u.target
		}
	}
	return best, nil
}
