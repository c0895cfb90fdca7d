// Package actuator reads a Spring application's actuator: breakers, their events, routes,
// health and Prometheus metrics.
package actuator

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	defaultTimeout = 15 * time.Second
	maxReplyBytes  = 32 << 20
)

// ErrNotExposed is wrapped by the error for an endpoint that the application does not serve.
//
// Deprecated: only breakertest itself needs this. It keeps working.
var ErrNotExposed = errors.New("is not exposed")

var errInternal = errors.New("the actuator answered 500")

// Options configures a Client. The zero value suits an open actuator.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Options struct {
	// Header is sent with every call, for an actuator that needs credentials.
	Header http.Header
	TLS    *tls.Config
	// Timeout bounds each call. The default is 15s.
	Timeout time.Duration
}

// Client talks to one application's actuator. It is safe for concurrent use.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Client struct {
	base   string
	header http.Header
	http   *http.Client
}

// New returns a client for the actuator at baseURL, which includes the management port and
// base path, such as http://127.0.0.1:8081/actuator.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func New(baseURL string, options Options) *Client {
	if options.Timeout == 0 {
		options.Timeout = defaultTimeout
	}
	return &Client{
		base:   strings.TrimRight(baseURL, "/"),
		header: options.Header,
		http: &http.Client{
			Timeout: options.Timeout,
			// Calls follow each other closely, and Reactor Netty can then stop reading a connection
			// for good (https://github.com/reactor/reactor-netty/issues/4361).
			Transport: &http.Transport{TLSClientConfig: options.TLS, DisableKeepAlives: true},
			// A redirect is a login page, possibly on another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Close drops the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// call returns the reply's body. tolerated is a further status that carries a valid reply.
func (c *Client) call(ctx context.Context, method, path, accept, body string, tolerated int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, strings.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the actuator's address is not valid: %w", err)
	}
	for name, values := range c.header {
		request.Header[name] = values
	}
	request.Header.Set("Accept", accept)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the actuator did not answer: %w", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the actuator's reply from %s broke off: %w", path, err)
	case len(reply) > maxReplyBytes:
		return nil, fmt.Errorf("the actuator's reply from %s is longer than %d MB", path, maxReplyBytes>>20)
	case response.StatusCode != http.StatusOK && response.StatusCode != tolerated:
		return nil, refusal(method, request.URL.Redacted(), path, response.StatusCode)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return nil, fmt.Errorf("the actuator answered %s with an HTML page, perhaps a login or a proxy's; check gateway.actuator in the harness file", request.URL.Redacted())
	}
	return reply, nil
}

func refusal(method, url, path string, status int) error {
	endpoint, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	secured := status == http.StatusUnauthorized || status == http.StatusForbidden || status/100 == 3
	switch {
	case secured && method == http.MethodPost:
		// On a servlet app the refusal goes on to the error page, which may ask for a login.
		return fmt.Errorf("the actuator can be read, but breakers cannot be reset: POST %s answered %d, as Spring Security's CSRF protection does even under permitAll; "+
			"in the test profile, exempt the actuator's endpoints from CSRF or switch it off, or give a CSRF cookie and header in gateway.actuator.headers "+
			"(service.actuator.headers for a service). If CSRF is off, those credentials may lack the right to write", url, status)
	case secured:
		return fmt.Errorf("the actuator is secured: %s %s answered %d; permit the actuator in the test profile, or give credentials in gateway.actuator.headers (service.actuator.headers for a service)", method, url, status)
	case method == http.MethodPost && (status == http.StatusMethodNotAllowed || status == http.StatusNotFound):
		return fmt.Errorf("the actuator's %s endpoint is read-only, so breakers cannot be reset; set management.endpoint.%[1]s.access=unrestricted", endpoint)
	case status == http.StatusNotFound:
		return fmt.Errorf("the actuator's %s endpoint %w (%s answered 404); add it to management.endpoints.web.exposure.include, and check that its library is a dependency", endpoint, ErrNotExposed, url)
	case status == http.StatusInternalServerError:
		return fmt.Errorf("%w to %s %s", errInternal, method, url)
	}
	return fmt.Errorf("the actuator answered %d to %s %s", status, method, url)
}

func getJSON[T any](ctx context.Context, c *Client, path string, tolerated int) (T, error) {
	var value T
	reply, err := c.call(ctx, http.MethodGet, path, "application/json", "", tolerated)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(reply, &value); err != nil {
		return value, fmt.Errorf("the actuator's reply from %s is not the JSON that Resilience4j 2 and Spring Boot 3 or later give (it starts %.60q): %w", path, reply, err)
	}
	return value, nil
}
