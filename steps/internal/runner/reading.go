package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/replica"
	"github.com/breakertest/breakertest/internal/springconfig"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/actuator"
)

// Breaker is a breaker's reading, with its history in the scenario.
type Breaker = source.Breaker

// Read notes what the step under way judges. Of several readings of one thing, the last is kept.
func (s *Session) Read(reading record.Reading) {
	reading.Scenario, reading.Step, reading.At, reading.App = s.id, s.step, s.Now(), s.stage.shownName(reading.App)
	s.readings = append(slices.DeleteFunc(s.readings, func(earlier record.Reading) bool {
		return earlier.App == reading.App && earlier.Name == reading.Name
	}), reading)
}

func (s *Session) recordReadings() {
	for _, reading := range s.readings {
		s.write(reading)
	}
	s.readings = nil
}

// Actuator returns that of an app or a replica. All methods that read an app take either name.
func (s *Session) Actuator(app string) (*actuator.Client, error) {
	if client := s.stage.App(app).Actuator; client != nil {
		return client, nil
	}
	return nil, s.stage.blind[app]
}

// Unfenced says why an app is not fenced in, and is empty if it is.
func (s *Session) Unfenced(name string) string {
	app := s.stage.Apps[name]
	why := app.Status.Unfenced
	if app.Probe == nil {
		why = "it has no probe, since " + cmp.Or(app.Unprobed, "it is given by url")
	}
	s.Read(record.Reading{App: name, Source: "probe", Name: "fence", Text: cmp.Or(why, "stands")})
	return why
}

// Config is an app's Spring config with the settings in force, or without a probe, that of its files.
func (s *Session) Config(ctx context.Context, app string) (*springconfig.Config, error) {
	app = replica.App(app)
	subject := s.stage.subjects[app]
	if !subject.Probed() {
		return s.scenario.draft.Config(app)
	}
	err := subject.Refresh(ctx)
	return subject.Config, err
}

// Routes are those that the gateway has now. One that is written in code has the breakers that requests have shown.
func (s *Session) Routes(ctx context.Context, app string) (routes []actuator.Route, err error) {
	main, from := s.stage.subjects[system.Gateway], "probe"
	if main.Probed() {
		err = main.Refresh(ctx)
		routes = main.Routes()
	} else {
		var client *actuator.Client
		if client, err = s.Actuator(app); err != nil {
			return nil, err
		}
		from = "actuator"
		routes, err = client.Routes(ctx)
	}
	var listed []string
	for _, route := range routes {
		listed = append(listed, fmt.Sprintf("%s %q", route.ID, route.Breakers))
	}
	s.Read(record.Reading{App: app, Source: from, Name: "routes", Text: strings.Join(listed, ", ")})
	return routes, err
}

// Breaker reads a breaker as it is now, from the actuator wherever that shows it. A name that does not
// exist is a Refusal.
func (s *Session) Breaker(ctx context.Context, app, name string) (Breaker, error) {
	if replicas := len(s.stage.App(app).Replicas); replicas > 0 {
		return Breaker{}, Refusal(judge.Finding{}.Undecided(fmt.Sprintf("Each of the %d replicas has its own breaker %q; read them with BreakerOnReplicas.", replicas, name)))
	}
	if err := s.Follow(ctx, name); err != nil {
		return Breaker{}, err
	}
	return s.Followed(ctx, app, name)
}

// Follow brings the breakers of a name up to date, on all apps and replicas at once.
func (s *Session) Follow(ctx context.Context, name string) error { return s.collect(ctx, false, name) }

// Followed is Breaker, as of the last Follow or later.
func (s *Session) Followed(ctx context.Context, app, name string) (Breaker, error) {
	b, err := s.fromSource(app, name)
	if err != nil {
		return b, err
	}
	from := s.stage.sources[app].Name()
	if s.stage.App(app).Probe != nil && !s.stage.unread[app] {
		shown, err := s.stage.Apps[app].Actuator.Breakers(ctx)
		s.stage.unread[app] = err != nil
		// The actuator may show an idle breaker of that name, while a registry made in code holds the one in use.
		if reading, listed := shown[name]; listed && (!source.Pristine(reading) || source.Pristine(b.Breaker)) {
			b.Breaker, from = reading, "actuator"
		}
	}
	s.readBreaker(app, name, from, b.Breaker)
	return b, nil
}

func (s *Session) readBreaker(app, name, from string, b actuator.Breaker) {
	s.Read(record.Reading{App: app, Source: from, Name: "breaker " + name, Text: b.State, Values: map[string]float64{
		"calls": float64(b.Calls), "failed": float64(b.Failed), "slow": float64(b.Slow), "rejected": float64(b.Rejected),
		"failure rate": b.FailureRate, "slow-call rate": b.SlowCallRate,
	}})
}

// fromSource is a breaker as its source has it, so that its reading and its history agree.
func (s *Session) fromSource(app, name string) (Breaker, error) {
	breakers := s.stage.sources[app]
	if breakers == nil {
		return Breaker{}, s.stage.blind[app]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.credit(func(f *flow) bool {
		return f.app != replica.App(app) || slices.Contains(f.Breakers, name) || f.mayPassAny()
	})
	known := breakers.Known()
	if breaker := known[name]; breaker != nil {
		return *breaker, nil
	}
	observed := "it has no breakers"
	if len(known) > 0 {
		observed = "its breakers are " + strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	}
	return Breaker{}, Refusal(judge.That(false, fmt.Sprintf("a breaker named %q on %s", name, s.stage.Apps[replica.App(app)].Title), observed).
		Because("Check the spelling. A breaker with no entry under instances exists only after its first call."))
}

// LastError is the exception of a breaker's latest failed call in this scenario, if it still has it.
func (s *Session) LastError(ctx context.Context, app, name string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	breakers := s.stage.sources[app]
	if breakers == nil || breakers.Known()[name] == nil {
		return "", nil
	}
	last, err := breakers.LastError(ctx, name)
	if last != "" {
		s.Read(record.Reading{App: app, Source: breakers.Name(), Name: "last error of " + name, Text: last})
	}
	return last, err
}
