package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/version"
	"github.com/breakertest/breakertest/reports"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/targets/load"
)

// Outcome is how one scenario ended.
type Outcome struct {
	Verdict record.Verdict
	// Explanation gives the file, line and evidence of a verdict other than passed.
	Explanation string
}

// run is what all of a run's scenarios share.
type run struct {
	Options
	epoch    time.Time
	record   *record.Writer
	progress *reports.Progress
	// tell hears each entry of the record.
	tell func(record.Entry)
	// spare is a stage that is running already.
	spare   atomic.Pointer[stage]
	stager  *stager
	machine *machine
	ended   func(*BoundScenario, Outcome)
	// halt ends the run early, for the reason given.
	halt    context.CancelCauseFunc
	traffic atomic.Int64
	uses    map[string][]use

	stallsMu sync.Mutex
	stalls   judge.Stalls
}

var errFailFast = errors.New("stopped at the first scenario that did not pass")

// Run runs the scenarios, tells ended of each as it ends, and draws the report. An error with
// a summary means that the run stopped early, and the report shows how far it got.
func Run(ctx context.Context, options Options, scenarios []*BoundScenario, ended func(*BoundScenario, Outcome)) (reports.Summary, error) {
	r := newRun(options.needing(scenarios), ended)
	return r.conduct(ctx, scenarios[0].suite, func(ctx context.Context) error {
		r.playAll(ctx, scenarios)
		return nil
	})
}

// needing adds what the scenarios ask of the runtime.
func (o Options) needing(scenarios []*BoundScenario) Options {
	o.links = slices.ContainsFunc(scenarios, func(s *BoundScenario) bool { return len(s.draft.Setup.Links) > 0 })
	return o
}

func newRun(options Options, ended func(*BoundScenario, Outcome)) *run {
	r := &run{Options: options, epoch: time.Now(), ended: ended, machine: newMachine(runtime.GOMAXPROCS(0)), progress: reports.NewProgress(options.Output)}
	r.tell = r.progress.Observe
	return r
}

// conduct has body fill a record in the out folder, and draws the report from it.
func (r *run) conduct(ctx context.Context, whole suite, body func(context.Context) error) (reports.Summary, error) {
	release, err := r.claimOut()
	if err != nil {
		r.progress.Close()
		return reports.Summary{}, err
	}
	defer release()

	problem := r.execute(ctx, whole, body)
	r.progress.Close()
	if r.record == nil {
		return reports.Summary{}, errors.Join(problem, supersede(r.Out, r.Shard.String(), problem))
	}
	if err := r.record.Close(); err != nil {
		return reports.Summary{}, fmt.Errorf("the record in %s is incomplete: %w", r.Out, err)
	}
	summary, err := draw(context.WithoutCancel(ctx), r.Out)
	return summary, errors.Join(problem, err)
}

func (r *run) execute(outer context.Context, whole suite, body func(context.Context) error) error {
	ctx, halt := context.WithCancelCause(outer)
	defer halt(nil)
	r.halt = halt

	release, err := r.openStager(ctx)
	if err != nil {
		return err
	}
	if err := r.begin(whole); err != nil {
		return errors.Join(err, release())
	}

	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { load.WatchStalls(watching, r.epoch, r.noteStall) })
	if err := body(ctx); err != nil {
		halt(err)
	}
	r.closeSenders()
	stopWatching()
	watcher.Wait()

	end := record.RunEnd{Interrupted: outer.Err() != nil}
	var problem error
	if cause := context.Cause(ctx); cause != nil && !end.Interrupted {
		end.Problem = cause.Error()
		if !errors.Is(cause, errFailFast) {
			problem = errors.New(secretname.Hide(r.record.Masked(end.Problem)))
		}
	}
	problem = errors.Join(problem, release())
	end.At = r.now()
	r.write(end)
	return problem
}

func (r *run) openStager(ctx context.Context) (release func() error, err error) {
	if r.Keeper != nil {
		r.stager, err = r.Keeper.stagerFor(ctx, r.Options, r.epoch, r.progress.Note)
		return func() error { return nil }, err
	}
	r.stager, err = newStager(ctx, r.Options, r.epoch, r.progress.Note)
	return r.stager.launcher.Close, err
}

func (r *run) begin(whole suite) error {
	writer, err := record.Create(r.Out)
	if err != nil {
		return err
	}
	r.record, r.stager.write, r.stager.mask = writer, r.write, writer.Mask
	for _, secret := range secretsOf(r.File) {
		writer.Mask(secret)
	}
	writer.Tee(r.tell)
	r.write(record.Run{
		Started: r.epoch, Version: version.String(), Runtime: r.stager.launcher.Runtime(), Seed: r.Seed, Shard: r.Shard.String(),
		Suite: whole.digest, SuiteSize: whole.size,
		Machine: fmt.Sprintf("%s/%s, %s", runtime.GOOS, runtime.GOARCH, judge.Plural(runtime.NumCPU(), "core")),
	})
	return writer.Err()
}

func (r *run) playAll(ctx context.Context, scenarios []*BoundScenario) {
	var shuffle int64
	if r.Shuffle {
		shuffle = r.Seed
	}
	groups := plan.Order(scenarios, (*BoundScenario).setupKey, shuffle)
	for _, scenario := range scenarios {
		for _, secret := range scenario.draft.Secrets {
			r.record.Mask(secret)
		}
	}
	for i, s := range slices.Concat(groups...) {
		s.id = i + 1
		r.write(record.Scenario{
			ID: s.id, Feature: s.Feature, Name: s.Name, Description: s.Description,
			File: s.File, Line: s.Line, Tags: s.Tags, Steps: s.Steps, Rerun: r.Rerun(s.ParsedScenario), Gherkin: s.Gherkin,
		})
	}
	r.uses = usesBySetup(scenarios)

	var workers sync.WaitGroup
	work := &queue{groups: groups}
	for range min(max(r.Parallel, 1), len(scenarios)) {
		workers.Go(func() { r.work(ctx, work) })
	}
	workers.Wait()
}

// retire ends a stage, unless the keeper wants it.
func (r *run) retire(s *stage) {
	if s == nil || r.Keeper != nil && r.Keeper.takeBack(s) {
		return
	}
	if err := s.Close(); err != nil {
		r.progress.Note(err.Error())
	}
}

// work runs scenarios on one system at a time, until none is left.
func (r *run) work(ctx context.Context, work *queue) {
	var current *stage
	retire := func() {
		r.retire(current)
		current = nil
	}
	defer retire()

	place := unplaced
	for ctx.Err() == nil {
		scenario := work.next(&place)
		if scenario == nil {
			return
		}
		fresh := scenario.HasTag("@fresh")
		if current != nil && (fresh || current.key != scenario.setupKey()) {
			retire()
		}
		if current == nil {
			var err error
			if current, err = r.startStage(ctx, scenario, fresh); err != nil {
				if _, placed := errors.AsType[blockedError](err); !placed {
					err = fmt.Errorf("%s:%d: %w", scenario.File, scenario.Line, err)
				}
				r.halt(err)
				return
			}
		}
		if err := r.openSenders(ctx, current, scenario); err != nil {
			r.halt(err)
			return
		}
		if reusable := r.play(ctx, current, scenario); !reusable || fresh {
			if r.Keeper != nil {
				r.Keeper.spoil(current)
			}
			retire()
		}
	}
}

func (r *run) startStage(ctx context.Context, scenario *BoundScenario, fresh bool) (*stage, error) {
	if s := r.spare.Load(); s != nil && !fresh && s.key == scenario.setupKey() && r.spare.CompareAndSwap(s, nil) {
		return s, nil
	}
	release, err := r.machine.takeToStart(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if fresh && r.File.Gateway.URL != "" {
		return nil, errors.New("@fresh asks for a new gateway, and one given by url cannot be restarted; remove the tag, or give gateway.jar or gateway.image")
	}
	if r.Keeper != nil {
		return r.Keeper.lend(ctx, r.stager, scenario.draft, fresh, r.uses[scenario.setupKey()])
	}
	return r.stager.start(ctx, scenario.draft, fresh, r.uses[scenario.setupKey()])
}

func (r *run) now() time.Duration { return time.Since(r.epoch) }

// write halts the run when the record cannot take an entry, since no verdict could be trusted.
func (r *run) write(entry record.Entry) {
	if err := r.record.Write(entry); err != nil {
		r.halt(err)
	}
}

func (r *run) noteStall(stall record.Stall) {
	r.stallsMu.Lock()
	r.stalls = append(r.stalls, stall)
	r.stallsMu.Unlock()
	r.write(stall)
}
