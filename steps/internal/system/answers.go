package system

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"github.com/breakertest/breakertest/fixtures/mock"
	"github.com/breakertest/breakertest/fixtures/stack"
	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/wiring"
)

func (s *System) fixAnswers(ctx context.Context, name string, client *mock.Client, at wiring.Endpoint) error {
	answers := map[string]mock.Answer{}
	for key, body := range s.shapes[name] {
		answers[key] = mock.Answer{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
	}
	given := map[string]harness.Answer{}
	maps.Copy(given, s.minter.Answers(name, urlOf(at)))
	maps.Copy(given, s.file.Mocks[name].Answers)
	for key, answer := range given {
		answers[key] = mock.Answer{Status: answer.Status, Header: answer.Headers, Body: harness.Expand(answer.Body, at.Host, at.Port)}
	}
	if len(answers) == 0 && s.shapes[name] == nil {
		return nil
	}
	if err := client.Fix(ctx, answers); err != nil {
		return fmt.Errorf("the answers of the mock %q: %w", name, err)
	}
	return nil
}

func urlOf(at wiring.Endpoint) string { return "http://" + stack.Address(at).String() }

// Shape gives a mock a JSON body for the requests that an answer's key matches, or with "" takes it
// back. It returns the body that the key had.
func (s *System) Shape(ctx context.Context, name, key, body string) (before string, err error) {
	if s.shapes[name] == nil {
		s.shapes[name] = map[string]string{}
	}
	before = s.shapes[name][key]
	if s.shapes[name][key] = body; body == "" {
		delete(s.shapes[name], key)
	}
	for i, client := range s.Mocks[name] {
		if err := s.fixAnswers(ctx, name, client, s.places.Mocks[name][i]); err != nil {
			return before, err
		}
	}
	return before, nil
}

// Tokens are the headers that may get a request past the app's security, likeliest first.
func (s *System) Tokens(ctx context.Context) ([]http.Header, error) {
	if s.minter == nil {
		return nil, nil
	}
	var issuer string
	if instances := s.places.Mocks[s.file.Token.Issuer]; len(instances) > 0 {
		issuer = urlOf(instances[0])
	}
	return s.minter.Candidates(issuer, func(key string) (string, error) {
		if agent := s.Apps[Gateway].Probe; agent != nil {
			return agent.Property(ctx, key)
		}
		return lookup(s.configs[Gateway], key), nil
	})
}
