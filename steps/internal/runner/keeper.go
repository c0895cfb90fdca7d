package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/secretname"
)

// mostIdle bounds the systems that wait for a later run, as each holds a JVM.
const mostIdle = 3

// Keeper holds systems between runs, for as long as what they were started from is unchanged. It serves one run at
// a time. The zero value is ready to use.
type Keeper struct {
	// pinned has it keep its first system and no other, whatever happens.
	pinned bool
	// notify is that of the run under way.
	notify atomic.Pointer[func(string)]

	// opened is nil until there is a launcher. The rest says what that was opened for.
	opened                *stager
	programs, environment fingerprint
	openedAt              time.Time

	mu sync.Mutex
	// systems has the one that was last used at its end.
	systems []*keptSystem
}

// tokenRenewal is a little short of the day for which a minted token is good.
const tokenRenewal = 23 * time.Hour

// outdated says why no system that has been started will do for a run, or is empty.
func (k *Keeper) outdated(ctx context.Context, options Options) string {
	file, runtime := k.opened.file, k.opened.launcher.Runtime()
	anyRuntime := options.Runtime == "" || options.Runtime == stack.Auto || file.Gateway.URL != ""
	switch {
	case options.File.Path != file.Path && options.Provide != nil:
		return "it is not this line of the reference system"
	case options.File.Path != file.Path:
		return "it was not started from " + ShortPath(options.File.Path)
	case !anyRuntime && options.Runtime != runtime:
		return "it is in the " + runtime + " runtime"
	case options.links && runtime == stack.Container:
		return "it is in the container runtime, and a step on a link needs processes"
	}
	return cmp.Or(k.stale(ctx, options), k.environment.change(environmentOf(options.File)))
}

// stale is that part of outdated which does not depend on who asks.
func (k *Keeper) stale(ctx context.Context, options Options) string {
	// The wall clock also counts the time for which the machine slept.
	if options.File.Token != nil && time.Since(k.openedAt.Round(0)) > tokenRenewal {
		return "its token is a day old"
	}
	return k.programs.change(programsOf(ctx, options, k.opened.launcher.Runtime()))
}

// stagerFor first ends what is out of date. Whoever pinned the keeper has made sure that nothing is.
func (k *Keeper) stagerFor(ctx context.Context, options Options, epoch time.Time, notify func(string)) (*stager, error) {
	k.notify.Store(&notify)
	if k.opened != nil && !k.pinned {
		if why := k.outdated(ctx, options); why != "" {
			notify("Not reusing " + k.title() + ": " + why)
			if err := k.Close(); err != nil {
				return nil, err
			}
		}
	}
	if k.opened == nil {
		opened, err := newStager(ctx, options, epoch, func(text string) { (*k.notify.Load())(text) })
		if err != nil {
			return nil, err
		}
		k.opened, k.openedAt = opened, time.Now()
		k.programs, k.environment = programsOf(ctx, options, opened.launcher.Runtime()), environmentOf(options.File)
	}
	return k.opened.forRun(epoch, notify), nil
}

// lend gives a stage on a kept system if one will do, and otherwise starts one.
func (k *Keeper) lend(ctx context.Context, g *stager, draft *Draft, fresh bool, uses []use) (*stage, error) {
	if kept := k.take(draft, fresh); kept != nil {
		s, err := kept.resume(ctx, g, draft, uses)
		if err == nil {
			g.notify("Reusing " + k.title() + ", from clean breakers and mocks")
			return s, nil
		}
		if _, blocked := errors.AsType[blockedError](err); blocked || ctx.Err() != nil {
			k.takeBack(s)
			return nil, err
		}
		g.notify("Not reusing " + k.title() + ": " + secretname.Hide(err.Error(), secretsOf(g.file)...))
		if k.spoil(s); !k.takeBack(s) {
			if err := s.Close(); err != nil {
				return nil, err
			}
		}
	} else if k.pinned && fresh {
		g.notify("Not reusing " + k.title() + ": the next scenario is @fresh")
	} else if k.pinned && len(k.systems) > 0 && k.systems[0].key != draft.Setup.Key() {
		g.notify("Not reusing " + k.title() + ": the next set-up differs in " + draft.Setup.Difference(k.systems[0].setup))
	}

	idle := mostIdle - 1
	if hasFixedPorts(g.file) {
		idle = 0
	}
	if err := k.trim(idle); err != nil {
		return nil, err
	}
	s, err := g.start(ctx, draft, fresh, uses)
	if err == nil && !fresh && (!k.pinned || len(k.systems) == 0) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.systems = append(k.systems, keep(s, draft))
	}
	return s, err
}

func (k *Keeper) title() string {
	if k.pinned {
		return "the system that is up"
	}
	return "the system of an earlier run"
}

// hasFixedPorts reports whether a second system would need the ports of the first.
func hasFixedPorts(file *harness.File) bool {
	for _, service := range file.Services {
		if len(service.Command) > 0 && !strings.Contains(strings.Join(service.Command, " "), "{port}") {
			return true
		}
	}
	return file.Gateway.URL != ""
}

func (k *Keeper) take(draft *Draft, fresh bool) *keptSystem {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, kept := range k.systems {
		if !fresh && !kept.lent && !kept.spoilt && kept.key == draft.Setup.Key() {
			kept.lent = true
			return kept
		}
	}
	return nil
}

// spoil marks a stage's system as unfit for another scenario.
func (k *Keeper) spoil(s *stage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := k.indexOf(s); i >= 0 {
		k.systems[i].spoilt = true
	}
}

func (k *Keeper) indexOf(s *stage) int {
	return slices.IndexFunc(k.systems, func(kept *keptSystem) bool { return kept.first.System == s.System })
}

// takeBack reports whether the stage's system is to go on running.
func (k *Keeper) takeBack(s *stage) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := k.indexOf(s)
	if i < 0 {
		return false
	}
	kept := k.systems[i]
	if kept.lent = false; k.pinned {
		return true
	}
	if k.systems = slices.Delete(k.systems, i, i+1); !kept.spoilt {
		k.systems = append(k.systems, kept)
	}
	return !kept.spoilt
}

// trim ends the systems that have been idle for longest, until so many are left.
func (k *Keeper) trim(idle int) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := len(k.systems) - 1; i >= 0 && !k.pinned; i-- {
		if kept := k.systems[i]; kept.lent {
			continue
		} else if idle--; idle < 0 {
			err, k.systems = errors.Join(err, kept.first.Close()), slices.Delete(k.systems, i, i+1)
		}
	}
	return err
}

// Close ends every system. The keeper may be used again.
func (k *Keeper) Close() (err error) {
	if k.opened == nil {
		return nil
	}
	for _, kept := range k.systems {
		_ = kept.first.Close() // The launcher reports the same error.
	}
	err, k.opened, k.systems = k.opened.launcher.Close(), nil, nil
	return err
}
