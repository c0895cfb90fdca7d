package runner

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

// keptSystem outlives the run that started it. Each later run gets a stage of its own on it, with that run's clock and record.
type keptSystem struct {
	first   *stage
	key     string
	setup   system.Setup
	configs fingerprint
	// warmed are the endpoints that have been through their fallbacks.
	warmed []string
	// through are the requests that a route has taken to its mock. Trying one again would only use up its rate limit.
	through []use

	lent, spoilt bool
}

func keep(s *stage, draft *Draft) *keptSystem {
	return &keptSystem{first: s, key: s.key, setup: draft.Setup, configs: configsOf(draft.configs), lent: true}
}

// resume prepares a stage as a start would, but for the warm-up that the system has had. It returns one with an error too.
func (k *keptSystem) resume(ctx context.Context, g *stager, draft *Draft, uses []use) (*stage, error) {
	s := g.stageOn(k.first.System, draft)
	if change := k.configs.change(configsOf(draft.configs)); change != "" {
		return s, errors.New(change)
	}
	if err := s.died(); err != nil {
		return s, err
	}
	g.tellDoubts(draft)
	s.used, s.keys = true, k.first.keys
	// The calls to the actuator go on carrying the first token.
	for _, secret := range secretname.InHeader(k.first.carried) {
		g.mask(secret)
	}
	g.notesMu.Lock()
	notes := slices.Clone(g.notes[s.System])
	g.notesMu.Unlock()
	for _, text := range notes {
		g.note(text)
	}
	if err := s.findSources(ctx); err != nil {
		return s, err
	}
	if err := s.clean(ctx); err != nil {
		return s, err
	}
	anonymous := beforeLogIn(uses)
	tokenIsKnown := !slices.ContainsFunc(anonymous, func(u use) bool { return !k.gotThrough(u) })
	if err := s.chooseToken(ctx, tokenIsKnown, anonymous); err != nil {
		return s, err
	}
	uses, err := s.loggedIn(ctx, uses)
	if err != nil {
		return s, err
	}
	doubtful, err := k.tryRoutes(ctx, s, uses)
	if err == nil {
		err = k.tryAndWarm(ctx, s, doubtful)
	}
	if err != nil || !s.Owned {
		return s, err
	}
	return s, s.finishWarming(ctx, draft.Setup.Production, uses)
}

func (k *keptSystem) gotThrough(u use) bool {
	return slices.ContainsFunc(k.through, func(known use) bool { return known.app == u.app && known.sameRequest(u) })
}

// tryRoutes returns the uses that still need the preflight: those that do not get through, and those whose way only a request shows.
func (k *keptSystem) tryRoutes(ctx context.Context, s *stage, uses []use) (doubtful []use, err error) {
	for _, entry := range s.byEntry(uses) {
		var passed *use
		switch {
		case !s.Owned || s.way(entry[0].app, entry[0].target).Opaque:
		case slices.ContainsFunc(entry, k.gotThrough):
			continue
		default:
			if passed, _, _, err = s.tryEntry(ctx, entry); err != nil {
				return nil, err
			}
		}
		if passed == nil {
			doubtful = append(doubtful, entry...)
		} else {
			k.through = append(k.through, use{app: passed.app, target: passed.target})
		}
	}
	return doubtful, nil
}

// tryAndWarm runs the preflight, and takes the endpoints that are new to the system through their fallbacks.
func (k *keptSystem) tryAndWarm(ctx context.Context, s *stage, uses []use) error {
	endpoints, err := s.preflight(ctx, uses)
	endpoints = slices.DeleteFunc(endpoints, func(t load.Target) bool { return slices.Contains(k.warmed, t.Method+" "+t.URL) })
	if err != nil || len(endpoints) == 0 || !s.Owned {
		return err
	}
	round := func() error {
		_, err := send(ctx, load.Plan{Targets: endpoints, Count: int64(len(endpoints)), Clients: warmUpClients})
		return err
	}
	for _, fault := range []mock.Answer{{Status: http.StatusInternalServerError}, {Reply: record.ReplyReset}} {
		if err := errors.Join(s.programAll(ctx, fault), round()); err != nil {
			return err
		}
	}
	for _, breakers := range s.sources {
		if err := breakers.ForceOpen(ctx); err != nil {
			return err
		}
	}
	for _, target := range endpoints {
		k.warmed = append(k.warmed, target.Method+" "+target.URL)
	}
	return errors.Join(round(), s.clean(ctx))
}
