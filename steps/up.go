package steps

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/breakertest/breakertest/internal/control"
	"github.com/breakertest/breakertest/internal/plan"
	"github.com/breakertest/breakertest/internal/poll"
	"github.com/breakertest/breakertest/internal/printable"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

const (
	// deathCheck is how often the apps are looked at.
	deathCheck = 200 * time.Millisecond
	// shortWait covers a step or a quick run that another command has under way.
	shortWait = 2 * time.Second
)

// host carries out other processes' commands on a system that stays up, one at a time.
type host struct {
	folder string
	// live is nil until the system has started.
	live    *runner.Live
	started chan struct{}
	// turn is full while a command has the system, and holder names that command.
	turn   chan struct{}
	holder atomic.Value
	// onlyOne says that no second system can be started.
	onlyOne bool
	// lifetime ends when the system is to go down, and stop ends it.
	lifetime context.Context
	stop     context.CancelCauseFunc
}

// Up starts a system for some set-up steps, and serves it to the commands in this folder until ctx ends or one of them is
// down. The verdict is failed if the system broke. It serves the up command, and is no part of the API.
func Up(ctx context.Context, options Options, setUp []string) (record.Verdict, error) {
	resolved, err := options.resolve()
	if err != nil {
		return record.Inconclusive, err
	}
	steps := make([]plan.Step, len(setUp))
	for i, text := range setUp {
		if steps[i], err = plan.ParseStep(text); err != nil {
			return record.Inconclusive, err
		}
	}
	h := &host{started: make(chan struct{}), turn: make(chan struct{}, 1), onlyOne: resolved.File.Gateway.URL != ""}
	if h.folder, err = os.Getwd(); err != nil {
		return record.Inconclusive, err
	}
	server, err := control.Claim(h.folder)
	if err != nil {
		return record.Inconclusive, err
	}
	h.lifetime, h.stop = context.WithCancelCause(ctx)
	server.Serve(h.lifetime, h.handle, func() { h.stop(nil) })

	err = h.keepUp(resolved, steps, server.Folder())
	h.stop(nil)
	err = errors.Join(err, server.Close(func() error {
		if h.live == nil {
			return nil
		}
		return h.live.Close()
	}))
	verdict := record.Passed
	if broken, is := errors.AsType[brokenError](context.Cause(h.lifetime)); is {
		verdict = record.Failed
		say(resolved.Output, "Stopping, as %v", broken.error)
	}
	if err == nil {
		say(resolved.Output, "The system is down.")
	}
	return verdict, err
}

// brokenError says why a system cannot stay up.
type brokenError struct{ error }

func say(to io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(to, printable.Text(fmt.Sprintf(format, args...))) // A closed pipe changes no verdict.
}

// keepUp returns when the system is to go down.
func (h *host) keepUp(options runner.Options, setUp []plan.Step, private string) (err error) {
	if h.live, err = runner.StartLive(h.lifetime, options, setUp, private); h.lifetime.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	description, err := h.live.Describe()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(options.Output, description)
	close(h.started)

	for poll.Sleep(h.lifetime, deathCheck) == nil {
		if death := h.live.Died(); death != nil {
			// A command under way finds that out for itself, and has its own verdict to give.
			select {
			case h.turn <- struct{}{}:
			case <-h.lifetime.Done():
			}
			h.stop(brokenError{death})
		}
	}
	return nil
}

func (h *host) handle(ctx context.Context, request control.Request, output io.Writer) control.Result {
	if why := h.takeTurn(ctx, request.Command, output); why != "" {
		return control.Result{Declined: why}
	}
	defer func() { <-h.turn }()
	if death := h.live.Died(); death != nil && request.Command == control.Do {
		say(output, "FAILED, as %v", death)
		return control.Result{Verdict: record.Failed}
	} else if death != nil {
		return control.Result{Declined: death.Error()}
	}

	// The folder may have been deleted and made again.
	if err := os.Chdir(h.folder); err != nil {
		return control.Result{Declined: err.Error()}
	}
	defer setEnvironment(setEnvironment(append(request.Environment, "PWD="+h.folder)))
	if request.Command == control.Do {
		return h.do(ctx, string(request.Arguments), output)
	}
	var asked runRequest
	if err := gob.NewDecoder(bytes.NewReader(request.Arguments)).Decode(&asked); err != nil {
		return control.Result{Declined: err.Error()}
	}
	asked.Options.Output = output
	return h.run(ctx, asked)
}

// takeTurn says why a command cannot have the system, or is empty once it has it.
func (h *host) takeTurn(ctx context.Context, command control.Command, output io.Writer) string {
	select {
	case <-h.started:
	default:
		say(output, "Waiting for breakertest up to start the system")
	}
	select {
	case <-h.started:
	case <-ctx.Done():
		return "it is stopping"
	}
	for giveUp := time.After(shortWait); ; {
		select {
		case h.turn <- struct{}{}:
			h.holder.Store(command)
			return ""
		case <-ctx.Done():
			return "it is stopping"
		case <-giveUp:
			busy := fmt.Sprintf("another breakertest %v is using it", h.holder.Load())
			if !h.onlyOne || command != control.Run {
				return busy
			}
			say(output, "Waiting for the system that is up, as %s", busy)
		}
	}
}

// setEnvironment lets a command see its own process's variables, as it would if it ran there.
func setEnvironment(variables []string) (before []string) {
	before = os.Environ()
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	return before
}

func (h *host) run(ctx context.Context, asked runRequest) control.Result {
	if asked.Piped {
		return control.Result{Declined: "it cannot read this run's input, which comes through a pipe"}
	}
	lent := false
	result := asked.play(ctx, func(options runner.Options, scenarios []*runner.BoundScenario) (*runner.Keeper, string) {
		if why := h.live.Declines(ctx, options, scenarios, asked.Watching); why != "" {
			return nil, why
		}
		lent = true
		return h.live.Lend(), ""
	})
	if lent && h.lifetime.Err() == nil {
		if err := h.live.Reset(h.lifetime); err != nil {
			h.stop(brokenError{cmp.Or(h.live.Died(), fmt.Errorf("it cannot be reset after a run: %w", err))})
		}
	}
	return result
}
