package steps

import (
	"context"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/runner"
)

func upstreamSteps(v *vocabulary) {
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) received (?:(at least|at most|exactly) )?(\d+) requests?$`, received, doc{
		example: `"ai-service" received 0 requests`,
		meaning: "Counts the attempts that the latest traffic step caused, retries too. Also with at least or at most, and for one instance or path.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) received "([A-Z]+) (/[^"]*)"$`, receivedRequest, doc{
		example: `"ai-service" received "GET /api/ai/chat"`, meaning: "True of every request that it received, as are the next two.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) received header "([^"]+)"(?: with value (".*"))?$`, receivedHeader, doc{
		example: `"ai-service" received header "X-Tenant" with value "blue"`, meaning: "Without with value, any value will do.",
	})
	v.Step(`^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) received a body containing (".*")$`, receivedBody, doc{
		example: `"ai-service" received a body containing "hello"`, meaning: "Looks in the start of each body.",
	})
}

func (w *words) needsHits(subject runner.Subject) {
	w.needsTraffic()
	w.check(mock.Script{Path: subject.Path}.Check())
}

func (w *words) aboutHits(subject runner.Subject, assertion func(*runner.Session, judge.Hits) judge.Finding) runner.Action {
	w.needsHits(subject)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		return s.JudgeHits(ctx, subject, func(hits judge.Hits) judge.Finding { return assertion(s, hits) })
	}
}

func received(w *words) runner.Action {
	subject, bound := w.subject(), w.bound()
	w.Intent.ExpectsStop = w.Intent.ExpectsStop || bound.Holds(0)
	w.needsHits(subject)
	return func(ctx context.Context, s *runner.Session) (judge.Finding, error) {
		if bound.Holds(0) {
			s.JudgesWhatLedHere()
		}
		return s.CountHits(ctx, subject, bound)
	}
}

func receivedRequest(w *words) runner.Action {
	subject, method, path := w.subject(), w.next(), w.next()
	return w.aboutHits(subject, func(s *runner.Session, hits judge.Hits) judge.Finding {
		return judge.ReceivedRequest(hits, method, path, s.Mask())
	})
}

func receivedHeader(w *words) runner.Action {
	subject, name, want := w.subject(), w.headerName(), w.quoted()
	return w.aboutHits(subject, func(s *runner.Session, hits judge.Hits) judge.Finding {
		return judge.ReceivedHeader(hits, name, want, s.Mask())
	})
}

func receivedBody(w *words) runner.Action {
	subject, text := w.subject(), w.sought()
	return w.aboutHits(subject, func(s *runner.Session, hits judge.Hits) judge.Finding {
		return judge.ReceivedBody(hits, text, mock.MaxBody, s.Mask())
	})
}
