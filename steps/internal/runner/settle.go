package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/latency"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	settleClients = 16
	settleRound   = time.Second
	// An app has settled when, in calmRounds in a row, it got no faster by the ratio of settleGain, and its compiler
	// worked for under idleCompiler of the time. On few cores, latency stands still for seconds while the compiler has much left to do.
	calmRounds, mostRounds   = 5, 120
	settleGain, idleCompiler = 0.9, 0.15
)

// warmRound is the median latency of one round, and how long the compiler had worked by its end.
type warmRound struct{ median, compiling time.Duration }

// settle sends the scenarios' own requests until the JVM's compiler no longer makes them faster.
func (s *stage) settle(ctx context.Context, uses []use) error {
	byApp := map[string][]load.Target{}
	for _, entry := range s.byEntry(uses) {
		for _, u := range entry {
			if way := s.way(u.app, u.target); !u.logsIn && (way.Direct || s.subjects[u.app].Pace(way.ID) == 0) {
				byApp[u.app] = append(byApp[u.app], s.address(u.app, u.target))
			}
		}
	}
	s.Versions["Warm-up"] = "none, as the requests are rate-limited or may reach a real service"
	for app, targets := range byApp {
		s.notify("Warming up " + s.Apps[app].Title + " until its latency settles")
		var rounds []warmRound
		for !settled(rounds) && len(rounds) < mostRounds {
			round, err := s.warmRound(ctx, app, targets)
			if err != nil {
				return err
			}
			rounds = append(rounds, round)
		}
		s.Versions["Warm-up"] = fmt.Sprintf("%s from %d clients, in which the median latency went from %s to %s",
			time.Duration(len(rounds))*settleRound, settleClients, judge.Brief(rounds[0].median), judge.Brief(rounds[len(rounds)-1].median))
		if !settled(rounds) {
			s.note(fmt.Sprintf("The warm-up of %s ended before it had settled, so it may be faster in production.", s.Apps[app].Title))
		}
	}
	return nil
}

func settled(rounds []warmRound) bool {
	calm := len(rounds) - calmRounds
	if calm < 1 {
		return false
	}
	best := func(among []warmRound) float64 {
		return slices.MinFunc(among, func(a, b warmRound) int { return cmp.Compare(a.median, b.median) }).median.Seconds()
	}
	compiled := rounds[len(rounds)-1].compiling - rounds[calm-1].compiling
	return best(rounds[calm:]) >= settleGain*best(rounds[:calm]) && compiled.Seconds() < idleCompiler*calmRounds*settleRound.Seconds()
}

func (s *stage) warmRound(ctx context.Context, app string, targets []load.Target) (round warmRound, err error) {
	if err := s.clean(ctx); err != nil {
		return round, err
	}
	// The apps trace as small a part of this as of a large load.
	const usualRate = 4000
	tracing := s.tracingFor(load.Plan{Rate: usualRate})
	attack, err := load.Start(ctx, load.Plan{Targets: targets, Count: load.MaxCount, Clients: settleClients, Timeout: warmUpTimeout, Tracing: tracing})
	if err != nil {
		return round, fmt.Errorf("warm-up: %w", err)
	}
	err = poll.Sleep(ctx, settleRound)
	attack.Stop()
	<-attack.Done()
	var sample latency.Sample
	for _, r := range attack.Take() {
		sample.Add(r.Latency)
	}
	if round.median = sample.Percentile(50); err != nil || s.Apps[app].Probe == nil {
		return round, err
	}
	status, err := s.Apps[app].Probe.Status(ctx)
	round.compiling = status.Compiling
	return round, err
}
