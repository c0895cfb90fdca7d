// Package relay passes a person's own requests on to an app that the harness is testing. That way they can be told from
// the harness's, and held off while a run needs the app to itself.
package relay

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Relay is a reverse proxy on loopback. It is safe for concurrent use.
type Relay struct {
	URL    string
	server *http.Server
	proxy  *httputil.ReverseProxy

	mu sync.Mutex
	// open ends when the relay is shut, and its requests with it.
	open     context.Context
	shut     context.CancelFunc
	requests sync.WaitGroup
	activity Activity
}

// Activity is what has passed since the relay was last opened.
type Activity struct {
	InFlight  int
	LastEnded time.Time
	// Abandoned says that some client left before its answer, so that the app may have gone on working.
	Abandoned bool
}

// Since reports whether a request has been in flight at any time from a moment on.
func (a Activity) Since(moment time.Time) bool { return a.InFlight > 0 || a.LastEnded.After(moment) }

// Start gives a relay that is shut. It sets the label's headers on each request.
func Start(target string, trust *tls.Config, label http.Header) (*Relay, error) {
	app, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot listen for your own requests: %w", err)
	}
	r := &Relay{URL: "http://" + listener.Addr().String()}
	r.open, r.shut = context.WithCancel(context.Background())
	r.shut()
	silent := log.New(io.Discard, "", 0)
	r.proxy = &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) { rewrite(p, app, label) },
		// On a kept connection, net/http may send a request twice.
		Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true, TLSClientConfig: trust},
		FlushInterval: -1,
		ErrorLog:      silent,
		// A 502 would pass for the app's own answer.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	r.server = &http.Server{Handler: http.HandlerFunc(r.serve), ErrorLog: silent}
	go r.server.Serve(listener) //nolint:errcheck // It ends by Close.
	return r, nil
}

// rewrite puts back what ReverseProxy takes out.
func rewrite(p *httputil.ProxyRequest, app *url.URL, label http.Header) {
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	p.SetURL(app)
	if own, ok := p.In.Context().Value(http.LocalAddrContextKey).(net.Addr); ok && p.In.Host != own.String() {
		p.Out.Host = p.In.Host
	}
	for name, values := range p.In.Header {
		if name == "Forwarded" || strings.HasPrefix(name, "X-Forwarded-") {
			p.Out.Header[name] = values
		}
	}
	for name, values := range label {
		p.Out.Header[name] = values
	}
}

func (r *Relay) serve(w http.ResponseWriter, request *http.Request) {
	open := r.admit()
	if open == nil {
		w.Header().Set("Retry-After", "1")
		http.Error(w, "breakertest: a run or a reset has this system to itself; try again when it has ended", http.StatusServiceUnavailable)
		return
	}
	defer r.leave(request)
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(open, func() {
		cancel()
		// The client may be slow to send or to read.
		conn := http.NewResponseController(w)
		_, _ = conn.SetReadDeadline(time.Now()), conn.SetWriteDeadline(time.Now())
	})()
	// Otherwise net/http adds these to an answer that has none.
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
	r.proxy.ServeHTTP(w, request.WithContext(ctx))
}

func (r *Relay) admit() (open context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		return nil
	}
	r.activity.InFlight++
	r.requests.Add(1)
	return r.open
}

func (r *Relay) leave(request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.activity.InFlight--
	r.activity.LastEnded, r.activity.Abandoned = time.Now(), r.activity.Abandoned || request.Context().Err() != nil
	r.requests.Done()
}

// Activity is as of now.
func (r *Relay) Activity() Activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.activity
}

// Open lets requests through. The relay must be shut.
func (r *Relay) Open() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open, r.shut = context.WithCancel(context.Background())
	r.activity = Activity{}
}

// Shut cuts off the requests in flight, and answers later ones with a 503.
func (r *Relay) Shut() {
	r.mu.Lock()
	r.shut()
	r.mu.Unlock()
	r.requests.Wait()
}

// Close frees the port.
func (r *Relay) Close() error {
	r.Shut()
	return r.server.Close()
}
