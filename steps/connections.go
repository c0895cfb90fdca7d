package steps

import (
	"context"
	"time"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/internal/link"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func closesIdle(w *words) runner.Action {
	fault := runner.Fault{Text: w.faultText(), Healthy: true, Keeps: true}
	subject, after := w.subject(), w.span()
	fault.Apply = func(ctx context.Context, _ int, client *mock.Client) error { return client.CloseIdle(ctx, after) }
	return w.inject(subject, func(*runner.Session) runner.Fault { return fault })
}

func linkIs(w *words) runner.Action {
	name, state := w.next(), w.next()
	_, isMock := w.File.Mocks[name]
	switch {
	case isMock:
		w.refuse(`%q is a mock, which needs no link; write: %[1]q answers 200 after 300ms, or: %[1]q is unreachable`, name)
	case w.File.Gateway.URL != "":
		w.refuse("an app given by url cannot be pointed at a link's proxy; give its jar in %s", w.File.Path)
	}
	w.Setup.Links = append(w.Setup.Links, w.ownService(name))
	delay := w.duration()
	if state != "cut" && state != "restored" && (delay < time.Millisecond || delay > time.Hour) {
		w.refuse("a link is delayed by 1ms to 1h")
	}
	if w.Intent.Faults = true; state != "restored" {
		w.unsettles()
	}
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return judge.Did(""), s.ChangeLink(name, "is "+state, state == "restored", delay, func(l *link.Link) error {
			switch state {
			case "cut":
				return l.Cut(ctx)
			case "restored":
				return l.Restore(ctx)
			}
			return l.Delay(ctx, delay)
		})
	}
}
