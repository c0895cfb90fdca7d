package runner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/source"
	"github.com/breakertest/breakertest/steps/internal/subject"
	"github.com/breakertest/breakertest/steps/internal/system"
)

// stager starts the stages of a run or a survey, and holds what they share.
type stager struct {
	file     *harness.File
	launcher *system.Launcher
	epoch    time.Time
	// notify tells of progress. write and mask are the record's, if there is one.
	notify func(string)
	write  func(record.Entry)
	mask   func(secret string)

	noted sync.Map
	*learned
}

// learned lasts as long as the launcher does, which may be for several runs.
type learned struct {
	// token is the index of the candidate that the app last took.
	token atomic.Int64
	// trials counts the requests that are no scenario's.
	trials atomic.Int64

	notesMu sync.Mutex
	// notes are what every run on a kept system must say of it.
	notes map[*system.System][]string
}

func newStager(ctx context.Context, options Options, epoch time.Time, notify func(string)) (*stager, error) {
	launch := system.Options{File: options.File, Runtime: options.Runtime, Links: options.links, Notify: notify}
	if options.Provide != nil {
		launch.Provide = func(ctx context.Context, app string) error { return options.Provide(ctx, app, notify) }
	}
	launcher, err := system.NewLauncher(ctx, launch)
	g := &stager{file: options.File, launcher: launcher, learned: &learned{notes: map[*system.System][]string{}}}
	return g.forRun(epoch, notify), err
}

// forRun gives a stager with the same launcher, on another clock and with no record yet.
func (g *stager) forRun(epoch time.Time, notify func(string)) *stager {
	return &stager{file: g.file, launcher: g.launcher, learned: g.learned, epoch: epoch, notify: notify, write: func(record.Entry) {}, mask: func(string) {}}
}

// note says something of the whole run, once.
func (g *stager) note(text string) {
	if _, said := g.noted.LoadOrStore(text, true); !said {
		g.write(record.Note{At: time.Since(g.epoch), Text: text})
	}
}

// note says something of the stage's system, in this run and in any that reuses it.
func (s *stage) note(text string) {
	s.notesMu.Lock()
	s.notes[s.System] = appendNew(s.notes[s.System], text)
	s.notesMu.Unlock()
	s.stager.note(text)
}

// Close ends the stage's system.
func (s *stage) Close() error {
	s.notesMu.Lock()
	delete(s.notes, s.System)
	s.notesMu.Unlock()
	return s.System.Close()
}

// start gives a stage on which the uses get through. A fresh one has had no request.
func (g *stager) start(ctx context.Context, draft *Draft, fresh bool, uses []use) (*stage, error) {
	g.tellDoubts(draft)
	started, err := g.launcher.Start(ctx, draft.Setup)
	if err != nil {
		return nil, err
	}
	s := g.stageOn(started, draft)
	if err := s.prepare(ctx, fresh, draft.Setup.Production, uses); err != nil {
		return nil, errors.Join(s.blame(err), s.Close())
	}
	return s, nil
}

func (g *stager) tellDoubts(draft *Draft) {
	if config := draft.configs[system.Gateway]; config != nil {
		for _, doubt := range config.ProfileDoubts() {
			g.notify(doubt)
		}
	}
}

// stageOn knows nothing of what requests have shown of the system.
func (g *stager) stageOn(started *system.System, draft *Draft) *stage {
	s := &stage{
		System: started, stager: g, key: draft.Setup.Key(), carried: g.file.Headers, used: !started.Owned,
		subjects: map[string]*subject.Subject{}, sources: map[string]source.Breakers{}, blind: map[string]error{}, unread: map[string]bool{},
		calledPaths: map[string][]string{}, keys: map[string][]string{}, clocks: map[string]source.Clock{},
	}
	for _, name := range slices.Sorted(maps.Keys(s.Apps)) {
		s.subjects[name] = subject.New(g.file, started, name, draft.configs[name])
		for _, text := range s.Apps[name].Notes() {
			g.note(text)
		}
		if declared, _ := g.file.App(name); declared.Jar != "" {
			if text := system.Stale(declared.Jar, draft.configs[name]); text != "" {
				g.note(text)
			}
		}
	}
	return s
}

func (s *stage) prepare(ctx context.Context, fresh, production bool, uses []use) (err error) {
	if err := s.chooseToken(ctx, fresh, beforeLogIn(uses)); err != nil {
		return err
	}
	if err := s.findSources(ctx); err != nil {
		return err
	}
	if fresh && s.Owned {
		return s.catchUp(ctx)
	}
	if uses, err = s.loggedIn(ctx, uses); err != nil {
		return err
	}
	if !s.Owned {
		_, err = s.preflight(ctx, uses)
		return err
	}
	if err := s.warmUp(ctx, uses); err != nil {
		return err
	}
	return s.finishWarming(ctx, production, uses)
}

func (s *stage) finishWarming(ctx context.Context, production bool, uses []use) error {
	if err := s.catchUp(ctx); err != nil || !production {
		return err
	}
	if err := s.settle(ctx, uses); err != nil {
		return err
	}
	return s.catchUp(ctx)
}

// catchUp asks each probe what requests have changed, and what the fence has refused.
func (s *stage) catchUp(ctx context.Context) error {
	for name, app := range s.subjects {
		if !app.Probed() {
			continue
		}
		if err := app.Refresh(ctx); err != nil {
			return err
		}
		news, err := s.sources[name].Poll(ctx, source.Interest{})
		if err != nil {
			return err
		}
		for _, refusal := range news.Refusals {
			s.keepRefusal(refusal)
		}
	}
	return nil
}

func (s *stage) keepRefusal(refusal record.Refusal) {
	s.fenced, refusal.App = appendNew(s.fenced, refusal.Address), s.shownName(refusal.App)
	s.write(refusal)
}
