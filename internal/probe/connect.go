package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// clockSamples is enough for one round trip to be spared a pause on either side.
const clockSamples = 16

// Connect returns the client of the agent at a URL such as http://127.0.0.1:9000. It dials at the first call.
func Connect(baseURL, token string) Client {
	// A transport of its own, since the default one would hand the token to a proxy.
	transport := &http.Transport{MaxIdleConnsPerHost: 4, IdleConnTimeout: 30 * time.Second}
	return &agent{baseURL: strings.TrimSuffix(baseURL, "/"), token: token, transport: transport}
}

type agent struct {
	baseURL, token string
	transport      *http.Transport
}

func (a *agent) Status(ctx context.Context) (Status, error) {
	return ask[Status](ctx, a, http.MethodGet, "/status")
}

func (a *agent) Describe(ctx context.Context) (App, error) {
	return ask[App](ctx, a, http.MethodGet, "/app")
}

// Drain is a POST so that the transport never repeats it, which would lose events unnoticed.
func (a *agent) Drain(ctx context.Context) (News, error) {
	return ask[News](ctx, a, http.MethodPost, "/drain")
}

func (a *agent) Bodies(ctx context.Context) ([]Body, error) {
	return ask[[]Body](ctx, a, http.MethodGet, "/bodies")
}

func (a *agent) Reset(ctx context.Context) (Slate, error) {
	return ask[Slate](ctx, a, http.MethodPost, "/reset")
}

func (a *agent) ForceOpen(ctx context.Context) error {
	_, err := ask[struct{}](ctx, a, http.MethodPost, "/force-open")
	return err
}

func (a *agent) Property(ctx context.Context, key string) (string, error) {
	return ask[string](ctx, a, http.MethodGet, "/property?"+url.QueryEscape(key))
}

// Clock keeps the quickest of several round trips: the app read its clock at some time within it.
func (a *agent) Clock(ctx context.Context) (Clock, error) { return a.measure(ctx, "/clock") }

func (a *agent) WallClock(ctx context.Context) (Clock, error) { return a.measure(ctx, "/wall-clock") }

func (a *agent) measure(ctx context.Context, path string) (Clock, error) {
	var best Clock
	for sample := range clockSamples {
		sent := time.Now()
		reading, err := ask[time.Duration](ctx, a, http.MethodGet, path)
		if err != nil {
			return Clock{}, err
		}
		if half := time.Since(sent) / 2; sample == 0 || half < best.Uncertainty {
			best = Clock{Zero: sent.Add(half - reading), Uncertainty: half}
		}
	}
	return best, nil
}

func ask[T any](ctx context.Context, a *agent, method, path string) (answer T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("asking the probe for %s: %w", path, err)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, method, a.baseURL+path, nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, err
	}
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("%s: %.500s", response.Status, body)
	}
	err = json.Unmarshal(body, &answer)
	return answer, err
}
