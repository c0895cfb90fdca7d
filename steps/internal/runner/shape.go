package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/answerkey"
	"github.com/breakertest/breakertest/internal/probe"
)

// shapes are the bodies that a client may decode where it cannot decode a mock's own.
var shapes = []string{`{}`, `[]`, `1`, `true`, `"ok"`}

const (
	// mostReshaped bounds the upstream calls of one request for which shapes are tried.
	mostReshaped = 8
	// mostOwnShapes bounds the app's own classes that are tried for one call.
	mostOwnShapes = 12
)

// call is the requests to a mock that share an answer.
type call struct{ mock, key string }

// reshape tries other bodies on the calls of a request that went wrong with healthy mocks, latest call
// first. It keeps each body that takes the request further.
func (s *stage) reshape(ctx context.Context, u use, best trial) (trial, error) {
	var tried []call
	for !best.healthy() && len(tried) < mostReshaped {
		calls := slices.DeleteFunc(s.defaultCalls(u, &best), func(c call) bool { return slices.Contains(tried, c) })
		if len(calls) == 0 {
			break
		}
		c := calls[len(calls)-1]
		tried = append(tried, c)
		kept, err := s.Shape(ctx, c.mock, c.key, "")
		if err != nil {
			return best, err
		}
		var own []probe.Body
		if agent := s.Apps[u.app].Probe; agent != nil {
			if own, err = agent.Bodies(ctx); err != nil {
				return best, err
			}
		}
		for _, body := range slices.Concat(shapes, likeliest(own, c)) {
			if _, err := s.Shape(ctx, c.mock, c.key, body); err != nil {
				return best, err
			}
			t, err := s.try(ctx, u.app, u.target, nil)
			if err != nil {
				return best, err
			}
			if t.healthy() || len(s.defaultCalls(u, &t)) > len(s.defaultCalls(u, &best)) || len(t.failures()) < len(best.failures()) {
				best, kept = t, body
				s.note(fmt.Sprintf("the mock %q answers %s with %s, since %s cannot use its default body", c.mock, c.key, shortened(body), s.Apps[u.app].Title))
				break
			}
		}
		if _, err := s.Shape(ctx, c.mock, c.key, kept); err != nil {
			return best, err
		}
	}
	return best, nil
}

var typeWord = regexp.MustCompile(`[A-Z][a-z]{2,}`)

// likeliest puts those classes first that the call's path, or else its mock, is named like.
func likeliest(own []probe.Body, c call) (bodies []string) {
	likeness := func(body probe.Body) (score int) {
		for _, word := range typeWord.FindAllString(body.Type, -1) {
			word = strings.ToLower(word)
			score += 2*min(strings.Count(strings.ToLower(c.key), word), 1) + min(strings.Count(strings.ToLower(c.mock), word), 1)
		}
		return score
	}
	slices.SortStableFunc(own, func(a, b probe.Body) int { return cmp.Compare(likeness(b), likeness(a)) })
	for _, body := range own[:min(len(own), mostOwnShapes)] {
		bodies = append(bodies, body.JSON)
	}
	return bodies
}

func shortened(body string) string {
	if start := fmt.Sprintf("%.60s", body); start != body {
		return start + "..."
	}
	return body
}

// defaultCalls are those of a trial for which the harness file has no answer.
func (s *stage) defaultCalls(u use, t *trial) (calls []call) {
	for _, hit := range t.hits {
		c := call{hit.mock, hit.Method + " " + template(hit.Path, u.target.URL, t.way.ID)}
		if _, err := answerkey.Parse(c.key); err == nil && hit.Status < http.StatusBadRequest && !s.isAnswered(hit) && !slices.Contains(calls, c) {
			calls = append(calls, c)
		}
	}
	return calls
}

// isAnswered errs towards yes, so that a shape never takes the place of the user's answer.
func (s *stage) isAnswered(hit mockHit) bool {
	path, _, _ := strings.Cut(hit.Path, "?")
	for text := range s.file.Mocks[hit.mock].Answers {
		key, err := answerkey.Parse(text)
		start, _, wild := strings.Cut(key.Path, "*")
		if err != nil || (key.Method == "" || key.Method == hit.Method) && (path == start || wild && strings.HasPrefix(path+"/", start)) {
			return true
		}
	}
	return false
}

// template has a * for each segment of an upstream path that another request would change: a number or an
// id, and whatever the client sent for a variable of the entry point.
func template(path, sent, entry string) string {
	path, _, _ = strings.Cut(path, "?")
	values := strings.FieldsFunc(sent, func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if strings.ContainsAny(segment, "0123456789") || slices.Contains(values, segment) && !slices.Contains(strings.Split(entry, "/"), segment) {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}
