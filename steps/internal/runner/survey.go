package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/internal/survey"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/subject"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// Survey starts the main app, and tries each of its entry points.
func Survey(ctx context.Context, options Options, plan survey.Plan, notify func(string)) (found *survey.Survey, err error) {
	if options.File.Gateway.URL != "" {
		return nil, fmt.Errorf("%w: it is given by url", survey.ErrNoProbe)
	}
	g, err := newStager(ctx, options, time.Now(), notify)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.launcher.Close()) }()
	g.write = func(entry record.Entry) {
		if note, is := entry.(record.Note); is {
			notify(note.Text)
		}
	}
	s, err := g.startMain(ctx, options, plan.Profiles)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return s.survey(ctx, plan)
}

// startMain gives a stage with the main app alone.
func (g *stager) startMain(ctx context.Context, options Options, profiles []string) (s *stage, err error) {
	draft := &Draft{Setup: system.Setup{Apps: map[string]system.AppSetup{system.Gateway: {Profiles: profiles, Overlays: options.Overlays}}}}
	if draft.configs, err = system.Resolve(options.File, draft.Setup); err != nil {
		return nil, err
	}
	return g.start(ctx, draft, false, nil)
}

func (s *stage) survey(ctx context.Context, plan survey.Plan) (*survey.Survey, error) {
	main := s.subjects[system.Gateway]
	if !main.Probed() {
		return nil, fmt.Errorf("%w: %s", survey.ErrNoProbe, s.Apps[system.Gateway].Unprobed)
	}
	var entries []survey.Entry
	fellBack := map[string]survey.Trial{}
	for _, entry := range main.Entries(s.carried) {
		tried, err := s.surveyEntry(ctx, entry, plan.Faults)
		if err == nil && plan.Thorough && tried.Obstacle == "" {
			err = s.lookCloser(ctx, entry, &tried, fellBack)
		}
		if err != nil {
			return nil, s.blame(fmt.Errorf("%s: %w", entry.Name, err))
		}
		entries = append(entries, tried)
	}
	if err := s.catchUp(ctx); err != nil {
		return nil, s.blame(err)
	}
	app := main.Described
	app.Breakers = slices.DeleteFunc(slices.Clone(app.Breakers), func(b probe.Settings) bool { return madeUp(b.Name, entries) })
	return &survey.Survey{App: app, Config: main.Config, Entries: entries, Refused: s.fenced}, nil
}

// madeUp reports whether a breaker exists only because an endpoint looked it up by a path variable that the survey filled in.
func madeUp(breaker string, entries []survey.Entry) bool {
	filledIn := func(e survey.Entry) bool {
		return e.Endpoint && slices.Contains(strings.Split(e.Request.Path, "/"), breaker) && !slices.Contains(strings.Split(e.Name, "/"), breaker)
	}
	calls := func(e survey.Entry) bool { return slices.Contains(e.Breakers, breaker) }
	return slices.ContainsFunc(entries, filledIn) && !slices.ContainsFunc(entries, calls)
}

func (s *stage) lookCloser(ctx context.Context, entry subject.Entry, found *survey.Entry, fellBack map[string]survey.Trial) (err error) {
	entry.Body = found.Body
	u := use{app: system.Gateway, target: targetOf(entry)}
	way := s.way(u.app, u.target)
	if found.Guards, err = s.findGuards(ctx, u, *found, way.Opaque); err != nil {
		return err
	}
	found.Fallbacks = way.FallbackPaths
	found.FallbackTrials, err = s.tryFallbacks(ctx, *found, fellBack)
	return err
}

func (s *stage) surveyEntry(ctx context.Context, entry subject.Entry, faults bool) (survey.Entry, error) {
	found := survey.Entry{Name: entry.Name, Endpoint: entry.Endpoint, Request: entry.Request, Body: entry.Body}
	if entry.Obstacle != nil {
		found.Obstacle = entry.Obstacle.Error()
		return found, nil
	}
	u := use{app: system.Gateway, target: targetOf(entry)}
	t, err := s.getThrough(ctx, u)
	if err != nil {
		return found, err
	}
	if entry.Endpoint && t.Status > http.StatusInternalServerError && len(t.hits)+len(t.calls)+len(t.refused) == 0 {
		// A crash would give 500, so this is the endpoint's own answer, as a spare fallback's is.
		return found, nil
	}
	if !s.gotThrough(u, &t) || t.Status == http.StatusTooManyRequests && len(t.hits) == 0 {
		found.Status, found.Obstacle = t.Status, strings.ReplaceAll(s.obstacle(u, &t), "\n  ", " ")
		return found, nil
	}
	found.Status, found.Breakers, found.Upstreams, found.Healthy = t.Status, t.breakers(), t.upstreams(), t.summary()
	if !faults {
		return found, nil
	}
	if !entry.Endpoint && slices.ContainsFunc(t.hits, func(hit mockHit) bool { return s.subjects[u.app].StreamsEmptyBody(hit.Hit) }) {
		// Said once, the defect need not strike scenarios that are about something else.
		s.note(subject.EmptyBodyDefect)
		found.Body, found.Caveat = "{}", "Requests carry a body to keep clear of a defect. "+subject.EmptyBodyDefect
		u.target.Body = []byte(found.Body)
	}
	if found.PostRefused, err = s.refusesPost(ctx, entry); err != nil || !t.way.Opaque || len(found.Breakers) == 0 {
		return found, err
	}
	if err := s.subjects[u.app].Refresh(ctx); err != nil {
		return found, err
	}
	found.Trials, err = s.tryFaults(ctx, u, found)
	return found, err
}

func (s *stage) refusesPost(ctx context.Context, entry subject.Entry) (status int, err error) {
	if entry.Endpoint || entry.Request.Method == http.MethodPost {
		return 0, nil
	}
	post := s.subjects[system.Gateway].RouteEntry(entry.Name, http.MethodPost, s.carried)
	if post.Obstacle != nil {
		return 0, nil
	}
	u := use{app: system.Gateway, target: targetOf(post)}
	t, err := s.try(ctx, u.app, u.target, nil)
	if err != nil || s.gotThrough(u, &t) {
		return 0, err
	}
	return t.Status, nil
}

// tryFaults leaves out a trial that got no answer, as nothing can be asserted of it.
func (s *stage) tryFaults(ctx context.Context, u use, entry survey.Entry) (trials []survey.Trial, err error) {
	planned := []survey.Trial{{Fault: survey.Rejected}}
	late, delay := survey.Late(s.subjects[u.app].Config, entry.Breakers)
	for _, name := range entry.Upstreams {
		for _, fault := range []survey.Fault{survey.Answers404, survey.Answers500, survey.Answers503, survey.Resets, survey.IsDown} {
			planned = append(planned, survey.Trial{Mock: name, Fault: fault})
		}
		if delay > 0 {
			planned = append(planned, survey.Trial{Mock: name, Fault: late, Delay: delay})
		}
	}
	for _, plan := range planned {
		t, err := s.try(ctx, u.app, u.target, func(o *observer) error { return s.arrange(ctx, o, plan) })
		if err != nil {
			return nil, err
		}
		outcome := t.summary()
		outcome.Mock, outcome.Fault, outcome.Delay = plan.Mock, plan.Fault, plan.Delay
		trials = append(trials, outcome)
	}
	return slices.DeleteFunc(trials, func(t survey.Trial) bool { return t.Status == 0 }), nil
}

func (s *stage) arrange(ctx context.Context, o *observer, plan survey.Trial) error {
	answer := mock.Answer{Status: http.StatusOK, Delay: plan.Delay}
	switch plan.Fault {
	case survey.Rejected:
		return s.sources[system.Gateway].ForceOpen(ctx)
	case survey.IsDown:
		o.outages.Begin(plan.Mock, 1, s.now())
		return s.Mocks[plan.Mock][0].Down(ctx)
	case survey.Answers404:
		answer.Status = http.StatusNotFound
	case survey.Answers500:
		answer.Status = http.StatusInternalServerError
	case survey.Answers503:
		answer.Status = http.StatusServiceUnavailable
	case survey.Resets:
		answer = mock.Answer{Reply: record.ReplyReset}
	}
	return s.Mocks[plan.Mock][0].Program(ctx, mock.Script{Turns: []mock.Answer{answer}})
}

func (t *trial) summary() survey.Trial {
	summary := survey.Trial{
		Took: t.Latency, Status: t.Status, EndedBy: t.EndedBy, Source: t.Source, Hits: map[string]int{}, Booked: map[string]survey.Booked{},
	}
	for _, hit := range t.hits {
		summary.Hits[hit.mock]++
	}
	for _, call := range t.calls {
		booked := summary.Booked[call.Breaker]
		switch call.Type {
		case "SUCCESS":
			booked.Successes++
		case "ERROR":
			booked.Failures++
		case "IGNORED_ERROR":
			booked.Ignored++
		default:
			booked.Rejections++
		}
		summary.Booked[call.Breaker] = booked
	}
	return summary
}
