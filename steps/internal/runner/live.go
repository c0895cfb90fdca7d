package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/relay"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// personalTraffic labels the requests that come through a relay. No flow has this id, so what they cause is no flow's evidence.
const personalTraffic = firstTrial - 1

// Live is a system that stays up. Between runs, one scenario is under way on it, which gets its steps one at a time.
// Only Died may be called concurrently with its other methods.
type Live struct {
	options Options
	// folder is private, and holds the scenario's record.
	folder string
	keeper Keeper
	// setUp are the steps that the system was started for, and draft what they ask.
	setUp []plan.Step
	draft *Draft
	stage *stage
	// relays are by app.
	relays map[string]*relay.Relay
	sample sample
	// scenario is nil while a run has the system.
	scenario *liveScenario
}

// StartLive starts the system that the options and some set-up steps ask for. If it fails, it leaves nothing running.
func StartLive(ctx context.Context, options Options, setUp []plan.Step, folder string) (*Live, error) {
	l := &Live{options: options, folder: folder, setUp: setUp, keeper: Keeper{pinned: true}, relays: map[string]*relay.Relay{}}
	if err := l.start(ctx); err != nil {
		return nil, errors.Join(l.hidden(err), l.Close())
	}
	return l, nil
}

func (l *Live) hidden(err error) error {
	return errors.New(secretname.Hide(err.Error(), secretsOf(l.options.File)...))
}

func (l *Live) start(ctx context.Context) (err error) {
	if l.draft, err = l.draftFor(l.setUp); err != nil {
		return err
	}
	progress := reports.NewProgress(l.options.Output)
	defer progress.Close()
	l.options.links = len(l.draft.Setup.Links) > 0
	g, err := l.keeper.stagerFor(ctx, l.options, time.Now(), progress.Note)
	if err != nil {
		return err
	}
	g.write = func(entry record.Entry) {
		if note, is := entry.(record.Note); is {
			progress.Note(note.Text)
		}
	}
	if l.stage, err = l.keeper.lend(ctx, g, l.draft, false, nil); err != nil {
		return err
	}
	if err := l.explore(ctx); err != nil {
		return l.stage.blame(err)
	}
	label := http.Header{"X-Vegeta-Attack": {strconv.Itoa(personalTraffic)}, "X-Vegeta-Seq": {"0"}}
	for name, app := range l.stage.Apps {
		started, err := relay.Start(app.URL, app.TLS, label)
		if err != nil {
			return err
		}
		l.relays[name] = started
	}
	return l.Reset(ctx)
}

// Declines says why a run cannot use the system, or is empty. With every, all its scenarios must have the system's set-up.
func (l *Live) Declines(ctx context.Context, options Options, scenarios []*BoundScenario, every bool) string {
	if why := l.keeper.outdated(ctx, options.needing(scenarios)); why != "" {
		return why
	}
	differs := func(s *BoundScenario) bool { return s.setupKey() != l.stage.key }
	fits := func(s *BoundScenario) bool { return !differs(s) && !s.HasTag("@fresh") }
	fitting, other := slices.IndexFunc(scenarios, fits), slices.IndexFunc(scenarios, differs)
	switch {
	case other >= 0 && (fitting < 0 || every):
		s := scenarios[other]
		return fmt.Sprintf("the set-up of %s:%d differs in %s", s.File, s.Line, s.draft.Setup.Difference(l.draft.Setup))
	case fitting < 0:
		return "every scenario is @fresh"
	}
	return l.keeper.systems[0].configs.change(configsOf(scenarios[fitting].draft.configs))
}

// Lend ends the scenario under way and a person's requests, and gives the keeper for one run. Reset must follow.
func (l *Live) Lend() *Keeper {
	l.endScenario()
	kept := l.keeper.systems[0]
	kept.lent, kept.spoilt = false, false
	return &l.keeper
}

// Reset begins a new scenario, from clean breakers and healthy mocks.
func (l *Live) Reset(ctx context.Context) error {
	l.endScenario()
	r := &run{Options: l.options, epoch: l.stage.epoch, stager: l.stage.stager, tell: func(record.Entry) {}}
	r.Out = l.folder
	// The scenario outlasts the command that begins it.
	lasting, halt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { halt(context.Canceled) })()
	r.halt = halt
	if err := r.begin(suite{}); err != nil {
		return err
	}
	for _, secret := range secretname.InHeader(l.stage.carried) {
		r.record.Mask(secret)
	}
	var watcher sync.WaitGroup
	watcher.Go(func() { load.WatchStalls(lasting, r.epoch, r.noteStall) })
	stop := func() {
		halt(nil)
		watcher.Wait()
		_ = r.record.Close() // Nobody reads it afterwards.
	}

	scenario := newLiveScenario(lasting, r, l)
	if err := scenario.begin(lasting); err != nil {
		stop()
		return l.hidden(l.stage.blame(err))
	}
	scenario.readMetrics(lasting)
	l.scenario, scenario.end = scenario, func() {
		halt(nil)
		scenario.finish(lasting)
		stop()
	}
	for _, relay := range l.relays {
		relay.Open()
	}
	return nil
}

func (l *Live) endScenario() {
	for _, relay := range l.relays {
		relay.Shut()
	}
	if l.scenario != nil {
		l.scenario.end()
		l.scenario = nil
	}
}

// Died reports an app that has stopped by itself.
func (l *Live) Died() error {
	if err := l.stage.died(); err != nil {
		return l.hidden(err)
	}
	return nil
}

// Close ends all that was started.
func (l *Live) Close() (err error) {
	l.endScenario()
	for _, relay := range l.relays {
		err = errors.Join(err, relay.Close())
	}
	return errors.Join(err, l.keeper.Close())
}
