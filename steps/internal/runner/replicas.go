package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Quantifier says of how many of an app's replicas a claim must hold.
type Quantifier int

// A claim that is Unqualified must hold of every replica. One that is Summed is of their counts added up.
const (
	Unqualified Quantifier = iota
	Every
	Any
	Numbered
	Summed
)

// Replicas are those that a step speaks of.
type Replicas struct {
	Quantifier Quantifier
	// Number counts from 1.
	Number int
}

// String is the qualifier as a step writes it, after a space.
func (r Replicas) String() string {
	switch r.Quantifier {
	case Every:
		return " on every replica"
	case Any:
		return " on any replica"
	case Numbered:
		return fmt.Sprintf(" on replica %d", r.Number)
	case Summed:
		return " summed over the replicas"
	case Unqualified:
	}
	return ""
}

// Among lists the replicas of an app that a step speaks of. An app that has no more than one stands for itself.
func (s *Session) Among(app string, r Replicas) []*system.App {
	all := s.stage.Apps[app].Each()
	if r.Quantifier == Numbered {
		return all[r.Number-1 : r.Number]
	}
	return all
}

// JudgeReplicas joins an assertion's findings on each replica. An error on one, such as no answer, decides the whole step.
func (s *Session) JudgeReplicas(app string, r Replicas, assertion func(*system.App) (judge.Finding, error)) (judge.Finding, error) {
	if len(s.stage.Apps[app].Replicas) == 0 {
		return assertion(s.stage.Apps[app])
	}
	var parts []judge.Part
	for _, one := range s.Among(app, r) {
		finding, err := assertion(one)
		if refusal, is := errors.AsType[Refusal](err); is {
			finding = judge.Finding(refusal)
		} else if err != nil {
			return judge.Finding{}, fmt.Errorf("%s: %w", one.Title, err)
		}
		parts = append(parts, judge.Part{Name: one.Name(), Finding: finding})
	}
	finding := judge.OfEvery(parts)
	switch r.Quantifier {
	case Any:
		finding = judge.OfAny(parts)
	case Unqualified:
		r.Quantifier = Every
	case Every, Numbered, Summed:
	}
	if finding.Expected != "" {
		finding.Expected += "," + r.String()
	}
	return finding, nil
}

// watchReplicas takes replicas that all show their breakers, or that all do not.
func (s *stage) watchReplicas(ctx context.Context, app *system.App) error {
	var shown []source.Replica
	var hidden error
	var legend []string
	for _, one := range app.Replicas {
		legend = append(legend, one.Name()+" at "+one.ActuatorURL())
		switch _, err := one.Actuator.Breakers(ctx); {
		case err == nil:
			shown = append(shown, source.Replica{Name: one.Name(), Actuator: one.Actuator})
		case errors.Is(err, actuator.ErrNotExposed):
			s.blind[one.Name()], hidden = err, fmt.Errorf("%s: %w", one.Title, err)
		default:
			return fmt.Errorf("%s: %w", one.Title, err)
		}
	}
	if len(shown) > 0 && hidden != nil {
		return hidden
	}
	for name, breakers := range source.FromReplicas(shown, s.epoch) {
		s.sources[name] = breakers
	}
	s.note(fmt.Sprintf("The %s has %d replicas: %s.", s.file.Key(), len(legend), strings.Join(legend, ", ")))
	return nil
}

// appsAndReplicas names all that may have an actuator.
func (s *stage) appsAndReplicas() (names []string) {
	for _, app := range s.Apps {
		for _, one := range app.Each() {
			names = append(names, one.Name())
		}
	}
	slices.Sort(names)
	return names
}

// sourcesOf names an app's sources, of which there is one for each replica, or none.
func (s *stage) sourcesOf(app string) (names []string) {
	for _, one := range s.Apps[app].Each() {
		if s.sources[one.Name()] != nil {
			names = append(names, one.Name())
		}
	}
	return names
}

// clockUncertainty is the worst among an app's actuators. One that shows no offset is taken to share our clock.
func (s *stage) clockUncertainty(app string) (worst time.Duration) {
	for _, name := range s.sourcesOf(app) {
		if clock := s.sources[name].Clock(); clock.Offset != 0 && s.App(name).Probe == nil {
			worst = max(worst, clock.Uncertainty)
		}
	}
	return worst
}

// pollSources asks all at once, so that many replicas take no longer than one. A source that fails gives no news.
func (s *stage) pollSources(ctx context.Context, interest source.Interest) (names []string, news []source.News, err error) {
	names = slices.DeleteFunc(s.appsAndReplicas(), func(name string) bool { return s.sources[name] == nil })
	news = make([]source.News, len(names))
	var polls errgroup.Group
	for i, name := range names {
		polls.Go(func() (err error) {
			if news[i], err = s.sources[name].Poll(ctx, interest); err != nil {
				return fmt.Errorf("%s: %w", s.App(name).Title, err)
			}
			return nil
		})
	}
	return names, news, polls.Wait()
}
