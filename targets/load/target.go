package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// MaxRequestBody is the largest Target.Body, in bytes.
const MaxRequestBody = 16 << 20

const (
	attackHeader = "X-Vegeta-Attack"
	seqHeader    = "X-Vegeta-Seq"
)

// Target is one request to send. A Host header changes that header alone, never the address dialled.
type Target struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Name is what a mix calls it.
	Name string
}

// request validates the target. Its errors quote no header value and no query, which may be secret.
func (t Target) request() (*http.Request, error) {
	if len(t.Body) > MaxRequestBody {
		return nil, fmt.Errorf("a request body of %d bytes is over the limit of %d", len(t.Body), MaxRequestBody)
	}
	request, err := http.NewRequest(t.Method, t.URL, bytes.NewReader(t.Body))
	if badURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the request's URL is not valid: %w", badURL.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not an HTTP method", t.Method)
	}
	if strings.Contains(t.URL, "#") {
		return nil, fmt.Errorf("the URL of %s has a #, and what follows that is never sent: write it as %%23", request.URL.Path)
	}
	if _, err := url.PathUnescape(request.URL.RawQuery); err != nil {
		return nil, fmt.Errorf("the query of %s has a %% that starts no escape: write it as %%25", request.URL.Path)
	}
	for name, values := range t.Header {
		for _, value := range values {
			if err := checkHeader(name, value); err != nil {
				return nil, err
			}
			request.Header.Add(name, value)
		}
	}
	return request, nil
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%q is not a header name: use letters, digits and dashes", name)
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of header %q has a line break or a control character", name)
	case strings.EqualFold(name, "Host") && !httpguts.ValidHostHeader(value):
		return fmt.Errorf("the value of header %q is not a host name", name)
	case strings.EqualFold(name, attackHeader), strings.EqualFold(name, seqHeader):
		return fmt.Errorf("header %q is set by the harness, to match requests with what the mocks received: leave it out", name)
	}
	return nil
}

// origin is where the requests of an attack go.
type origin struct {
	host, addr string
	secure     bool
}

func originOf(u *url.URL) (origin, error) {
	port, known := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if !known || u.Hostname() == "" {
		return origin{}, fmt.Errorf("the URL of %s must start with http:// or https:// and a host", u.Path)
	}
	return origin{u.Hostname(), net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), u.Scheme == "https"}, nil
}
