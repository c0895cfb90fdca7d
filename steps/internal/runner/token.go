package runner

import (
	"context"
	"net/http"
	"strings"

	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	// mostKnocks bounds the search for entry points that ask for a token, and mostGuarded how many are used.
	mostKnocks  = 40
	mostGuarded = 3
)

// chooseToken finds out how the app wants its token signed and carried, by trying each way.
func (s *stage) chooseToken(ctx context.Context, fresh bool, uses []use) error {
	candidates, err := s.Tokens(ctx)
	if err != nil || len(candidates) == 0 {
		return err
	}
	for _, candidate := range candidates {
		for _, values := range candidate {
			s.mask(values[0][strings.LastIndexAny(values[0], " =")+1:])
		}
	}
	if !fresh && len(candidates) > 1 {
		guarded, err := s.guardedTargets(ctx, uses)
		if err != nil {
			return err
		}
		fewest := len(guarded)
		for i := 0; i < len(candidates) && fewest > 0; i++ {
			refused, err := s.turnedAway(ctx, candidates[i], guarded...)
			if err != nil {
				return err
			}
			if refused < fewest {
				fewest = refused
				s.token.Store(int64(i))
			}
		}
	}
	token := candidates[min(int(s.token.Load()), len(candidates)-1)]
	s.carried = overlay(token, s.file.Headers)
	for _, app := range s.Apps {
		app.Authorize(token)
	}
	return nil
}

// guardedTargets are requests that are turned away without a token, and can reach nothing real with one.
func (s *stage) guardedTargets(ctx context.Context, uses []use) (guarded []load.Target, err error) {
	main := s.subjects[system.Gateway]
	var targets []load.Target
	for _, entry := range main.Entries(s.carried) {
		if entry.Obstacle == nil && (!entry.Endpoint || entry.Request.Method == http.MethodGet) {
			targets = append(targets, targetOf(entry))
		}
	}
	for _, u := range uses {
		if len(targets) < mostKnocks && u.app == system.Gateway && s.mayTry(u, s.way(u.app, u.target)) {
			targets = append(targets, u.target)
		}
	}
	for _, target := range targets[:min(len(targets), mostKnocks)] {
		refused, err := s.turnedAway(ctx, nil, target)
		if err != nil {
			return nil, err
		}
		if refused > 0 {
			guarded = append(guarded, target)
		}
		if len(guarded) == mostGuarded {
			break
		}
	}
	return guarded, nil
}

// turnedAway counts refusals. A filter of the app's own may throw at a token that it cannot read.
func (s *stage) turnedAway(ctx context.Context, token http.Header, targets ...load.Target) (count int, err error) {
	plan := load.Plan{Count: int64(len(targets)), Clients: 1}
	for _, target := range targets {
		target.Header = overlay(token, target.Header)
		plan.Targets = append(plan.Targets, s.address(system.Gateway, target))
	}
	requests, err := send(ctx, plan)
	for _, r := range requests {
		if isUnauthorized(r.Status) || r.Status == http.StatusFound || token != nil && r.Status == http.StatusInternalServerError {
			count++
		}
	}
	return count, err
}

func isUnauthorized(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
