package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/judge"
	"github.com/breakertest/breakertest/steps/internal/system"
	"github.com/breakertest/breakertest/targets/load"
)

const (
	// mostTries is how many different requests the preflight sends to one entry point.
	mostTries = 3
	// mostBlocked is how many entry points one error lists.
	mostBlocked = 5
)

// blockedError says that no scenario could tell anything of an entry point. It names its own file and line.
type blockedError struct{ error }

// preflight sends a healthy request to each entry point in use, to learn what it touches and to stop a run
// whose every red would have one cause. It returns the requests to the main app's endpoints that got through.
func (s *stage) preflight(ctx context.Context, uses []use) (endpoints []load.Target, err error) {
	var first string
	var others []string
	for _, entry := range s.byEntry(uses) {
		passed, blocked, t, err := s.tryEntry(ctx, entry)
		switch {
		case err != nil:
			return nil, err
		case passed != nil && passed.app == system.Gateway && t.way.Opaque && !s.subjects[passed.app].IsRoute(t.way.ID):
			endpoints = append(endpoints, s.address(passed.app, passed.target))
		case blocked != nil && first == "":
			first = fmt.Sprintf("%s:%d: %s", blocked.senders[0].scenario.File, blocked.senders[0].line, s.obstacle(*blocked, &t))
		case blocked != nil:
			others = append(others, fmt.Sprintf("%s (%d)", blocked, t.Status))
		}
	}
	if len(others) > mostBlocked {
		others = append(others[:mostBlocked], fmt.Sprintf("%d more", len(others)-mostBlocked))
	}
	if len(others) > 0 {
		first += "\n  Nor did these get through: " + strings.Join(others, ", ")
	}
	if first != "" {
		return nil, blockedError{errors.New(first)}
	}
	return endpoints, nil
}

// byEntry groups the uses that may be tried by their entry point, with each request once.
func (s *stage) byEntry(uses []use) (entries [][]use) {
	index := map[[2]string]int{}
	for _, u := range uses {
		way := s.way(u.app, u.target)
		if !s.mayTry(u, way) {
			continue
		}
		i, seen := index[[2]string{u.app, way.ID}]
		if !seen {
			i, entries = len(entries), append(entries, nil)
			index[[2]string{u.app, way.ID}] = i
		}
		if j := slices.IndexFunc(entries[i], u.sameRequest); j >= 0 {
			entries[i][j].senders = append(entries[i][j].senders, u.senders...)
		} else if len(entries[i]) < mostTries {
			entries[i] = append(entries[i], u)
		}
	}
	return entries
}

// mayTry keeps requests that no scenario asked for away from all that is not a mock.
func (s *stage) mayTry(u use, way *attribution.Way) bool {
	switch {
	case !s.Owned:
		return way.Known && way.Mocked
	case way.Upstream != "" && !way.Mocked:
		return way.Direct && u.app == system.Gateway && u.target.Method == http.MethodGet
	default:
		return !s.subjects[u.app].MayReachReal(way) || way.Opaque && u.target.Method == http.MethodGet
	}
}

// tryEntry returns a use that got through, or else one whose scenario does not foresee what stopped it.
func (s *stage) tryEntry(ctx context.Context, requests []use) (passed, blocked *use, outcome trial, err error) {
	for _, u := range requests {
		t, err := s.getThrough(ctx, u)
		switch {
		case err != nil:
			return nil, nil, t, err
		case s.gotThrough(u, &t):
			passed, blocked, outcome = &u, nil, t
			// Other requests to the same code may touch other upstreams.
			if !t.way.Opaque {
				return passed, nil, t, nil
			}
		case passed == nil && blocked == nil && u.app == system.Gateway:
			if i := slices.IndexFunc(u.senders, func(by sender) bool { return !by.foresees(t.Status) }); i >= 0 {
				blocked, outcome = &use{app: u.app, target: u.target, senders: u.senders[i:]}, t
			}
		}
	}
	return passed, blocked, outcome, nil
}

// getThrough sends a healthy request, mends the mocks' bodies if need be, and notes what the request touches.
func (s *stage) getThrough(ctx context.Context, u use) (trial, error) {
	t, err := s.try(ctx, u.app, u.target, nil)
	if err == nil && t.way.Opaque || err == nil && !t.healthy() && s.Owned {
		// A first call loads classes, fills caches and fetches keys, as no later one does.
		t, err = s.try(ctx, u.app, u.target, nil)
	}
	if err == nil && s.Owned {
		t, err = s.reshape(ctx, u, t)
	}
	if err == nil && t.way.Opaque && t.way.Known {
		s.subjects[u.app].Learn(t.way.ID, t.breakers(), t.upstreams())
		for _, hit := range t.hits {
			s.calledPaths[hit.mock] = appendNew(s.calledPaths[hit.mock], hit.Path)
		}
	}
	return t, err
}

func (s *stage) gotThrough(u use, t *trial) bool {
	isRoute := s.subjects[u.app].IsRoute(t.way.ID)
	switch {
	case t.Status == http.StatusTooManyRequests:
		return true
	case isRoute && t.way.Mocked && t.way.Upstream != "":
		return slices.Contains(t.upstreams(), t.way.Upstream)
	case isRoute && s.Strays[t.way.ID] != nil:
		return false
	case isRoute && t.way.Opaque:
		return len(t.hits) > 0 || t.healthy()
	case t.way.Known && t.way.Opaque:
		return t.healthy()
	default:
		return len(t.hits) > 0 || !isUnauthorized(t.Status)
	}
}

// obstacle says what stopped a healthy request, and what to do about it.
func (s *stage) obstacle(u use, t *trial) string {
	goal := "get through"
	if t.way.Mocked && t.way.Upstream != "" {
		goal = fmt.Sprintf("reach the mock %q", t.way.Upstream)
	}
	answer := fmt.Sprintf("answered %d with no body", t.Status)
	if body := strings.Join(strings.Fields(t.Body), " "); t.Status == 0 {
		answer = "gave no answer (" + t.Error + ")"
	} else if body != "" {
		answer = fmt.Sprintf("answered %d with %.200q", t.Status, body)
	}
	if challenge := judge.HeaderValue(t.Header, "Www-Authenticate"); challenge != "" {
		answer += fmt.Sprintf(" and WWW-Authenticate: %.200s", challenge)
	}
	if failures := t.failures(); len(failures) > 0 {
		last := failures[len(failures)-1]
		answer += fmt.Sprintf(", and breaker %q saw %.300q", last.Breaker, last.Error)
	}
	return fmt.Sprintf("a healthy %s does not %s: %s %s.\n  %s", u, goal, s.Apps[u.app].Title, answer, s.remedy(t))
}

func (s *stage) remedy(t *trial) string {
	file := cmp.Or(s.file.Path, "the harness file")
	switch stray := s.Strays[t.way.ID]; {
	case stray != nil:
		return stray.Error()
	case len(t.refused) > 0:
		return fenceHint(t.refused)
	case len(t.hits) > 0:
		last := t.hits[len(t.hits)-1]
		return fmt.Sprintf("It last asked the mock %q for %s %s, and may need more of the answer; give one under mocks.%[1]s.answers in %[4]s.", last.mock, last.Method, last.Path, file)
	case strings.HasPrefix(judge.HeaderValue(t.Header, "Www-Authenticate"), "Basic"):
		return "It wants a user and a password; under headers in " + file + ", give Authorization: Basic ${NAME}, with user:password in base64 in that variable."
	case t.Status == http.StatusForbidden && s.file.Token != nil:
		return "The token may lack a role or a scope; add it under token.claims in " + file + ". If this method needs a CSRF token, send one under headers."
	case isUnauthorized(t.Status) && s.file.Token != nil:
		return "The app did not take the minted token; check token.claims, and the issuer or the secret's property under token, in " + file + "."
	case isUnauthorized(t.Status), t.Status == http.StatusFound:
		return "It wants credentials; add token to " + file + " to have a JWT minted, or send your own under headers."
	case t.Status == http.StatusNotFound, t.Status == http.StatusMethodNotAllowed:
		return "Check the method and the path, and any header that a predicate asks for."
	case t.Status >= http.StatusInternalServerError:
		return "Something before the upstream call failed; see whether it needs a mock or a service that " + file + " lacks."
	default:
		return "The app answered by itself; send the header, query or body that it asks for, in the scenario or under headers in " + file + ". If that answer is the point, assert its status."
	}
}
