package load

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/testenv"
	"github.com/breakertest/breakertest/reports/record"
)

const okResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// serveRaw calls answer for each request's header, and closes the connection when it returns false.
func serveRaw(t *testing.T, answer func(*net.TCPConn, *http.Request) bool) []Target {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				for in := bufio.NewReader(conn); ; {
					if request, err := http.ReadRequest(in); err != nil || !answer(conn.(*net.TCPConn), request) {
						return
					}
				}
			}()
		}
	}()
	return []Target{{URL: "http://" + listener.Addr().String()}}
}

func say(conn io.Writer, text string) bool {
	_, err := io.WriteString(conn, text)
	return err == nil
}

func TestRequestArrivesAsWritten(t *testing.T) {
	t.Parallel()
	for _, size := range []int{0, 10, maxJoinedBody + 1, 8 << 20} {
		body := bytes.Repeat([]byte("x"), size)
		targets := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			user, password, _ := r.BasicAuth()
			seen := strings.Join([]string{r.Method, r.RequestURI, r.Host, strings.Join(r.Header["X-Tag"], "+"), user, password, r.Header.Get("Accept-Encoding")}, " ")
			if want := "PUT /a/../b%2Fc?q=%20 shop.example 1+2 ann pw "; seen != want || !bytes.Equal(got, body) {
				t.Errorf("got %q with %d bytes, want %q with %d", seen, len(got), want, len(body))
			}
		})
		target := Target{
			Method: http.MethodPut,
			URL:    strings.Replace(targets[0].URL, "//", "//ann:pw@", 1) + "a/../b%2Fc?q=%20",
			Header: http.Header{"host": {"shop.example"}, "x-tag": {"1", "2"}, "Content-Length": {"3"}},
			Body:   body,
		}
		requests, _ := run(t, Plan{Targets: []Target{target}, Count: 2})
		wantAll(t, requests, 2, 200, record.Unbroken)
	}
}

func TestBrokenResponses(t *testing.T) {
	t.Parallel()
	endless := func(start, piece string) func(*net.TCPConn) {
		piece = strings.Repeat(piece, 64<<10/len(piece))
		return func(c *net.TCPConn) {
			for alive := say(c, start); alive; {
				alive = say(c, piece)
			}
		}
	}
	saying := func(text string) func(*net.TCPConn) { return func(c *net.TCPConn) { say(c, text) } }
	for name, test := range map[string]struct {
		answer func(*net.TCPConn)
		status int
		broke  record.Break
		cause  string
		size   int64
	}{
		"empty":           {saying(""), 0, record.BreakConnection, "closed", 0},
		"reset":           {func(c *net.TCPConn) { _ = c.SetLinger(0) }, 0, record.BreakConnection, "", 0},
		"garbage":         {saying("SSH-2.0-x\r\n"), 0, record.BreakConnection, "not valid HTTP", 0},
		"cut header":      {saying("HTTP/1.1 200 OK\r\nA: b\r\n"), 0, record.BreakConnection, "closed", 0},
		"cut body":        {saying("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"), 200, record.BreakConnection, "closed", 3},
		"cut chunks":      {saying("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"), 200, record.BreakConnection, "closed", 3},
		"endless body":    {endless("HTTP/1.1 200 OK\r\n\r\n", "x"), 200, record.BreakGaveUp, "32 MB", MaxResponseBody},
		"endless chunks":  {endless("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", "1000\r\n"+strings.Repeat("x", 4096)+"\r\n"), 200, record.BreakGaveUp, "32 MB", MaxResponseBody},
		"endless line":    {endless("HTTP/1.1 200 OK\r\nA: ", "x"), 0, record.BreakGaveUp, "64 KB", 0},
		"endless interim": {endless("", "HTTP/1.1 100 Continue\r\n\r\n"), 0, record.BreakGaveUp, "64 KB", 0},
	} {
		t.Run(name, func(t *testing.T) {
			// The first answer is sound, because it is on a reused connection that clients resend.
			var arrived atomic.Int64
			targets := serveRaw(t, func(c *net.TCPConn, _ *http.Request) bool {
				if arrived.Add(1) != 2 {
					return say(c, okResponse)
				}
				test.answer(c)
				return false
			})
			requests, end := run(t, Plan{Targets: targets, Count: 3, Pause: minRest})
			wantAll(t, requests[1:2], 1, test.status, test.broke)
			wantAll(t, requests[2:], 1, 200, record.Unbroken)
			r := requests[1]
			if !strings.Contains(r.Error, test.cause) || r.BodySize != test.size || len(r.Body) != int(min(test.size, KeptBody)) {
				t.Errorf("got %q, and kept %d of %d bytes", r.Error, len(r.Body), r.BodySize)
			}
			if arrived.Load() != 3 || end.Shortfall != "" {
				t.Errorf("%d requests arrived of %+v", arrived.Load(), end)
			}
		})
	}
}

func TestConnectionIsReusedOnlyWhileItIsFit(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		whileIdle func(*net.TCPConn)
		idle      time.Duration
		reused    bool
	}{
		"left alone":     {whileIdle: func(*net.TCPConn) {}, idle: minRest, reused: true},
		"not yet rested": {whileIdle: func(*net.TCPConn) {}, idle: minRest / 2},
		"idle too long":  {whileIdle: func(*net.TCPConn) {}, idle: 2 * maxIdle},
		"closed":         {whileIdle: func(c *net.TCPConn) { c.Close() }, idle: minRest},
		"answered twice": {whileIdle: func(c *net.TCPConn) { say(c, "HTTP/1.1 408 Timeout\r\n\r\n") }, idle: minRest},
	} {
		t.Run(name, func(t *testing.T) {
			served := make(chan *net.TCPConn, 2)
			targets := serveRaw(t, func(c *net.TCPConn, _ *http.Request) bool { served <- c; return say(c, okResponse) })
			client := newClient(t, targets)

			requests := make([]record.Request, 2)
			idleSince := client.exchange(&requests[0], time.Now())
			first := <-served
			test.whileIdle(first)
			time.Sleep(20 * time.Millisecond)
			client.exchange(&requests[1], idleSince.Add(test.idle))

			wantAll(t, requests, 2, 200, record.Unbroken)
			if reused := <-served == first; reused != test.reused {
				t.Errorf("reused is %t", reused)
			}
		})
	}
}

func TestAnswerBeforeTheBodyIsRead(t *testing.T) {
	t.Parallel()
	targets := serveRaw(t, func(c *net.TCPConn, _ *http.Request) bool {
		say(c, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
		return false
	})
	targets[0].Method, targets[0].Body = http.MethodPost, make([]byte, MaxRequestBody)
	requests, _ := run(t, Plan{Targets: targets, Count: 2})
	wantAll(t, requests, 2, 413, record.Unbroken)
}

func TestRedirectIsTheAnswer(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })[0].URL
	requests, _ := run(t, Plan{Count: 1, Targets: serve(t, http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP)})
	wantAll(t, requests, 1, 302, record.Unbroken)
	if !strings.Contains(requests[0].Header, "Location: "+elsewhere+"\n") {
		t.Errorf("the header is %q", requests[0].Header)
	}
}

func TestRefusedConnection(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	requests, end := run(t, Plan{Targets: []Target{{URL: server.URL}}, Count: 2})
	wantAll(t, requests, 2, 0, record.BreakConnect)
	if !strings.Contains(requests[0].Error, "refused") || end.Shortfall != "" {
		t.Errorf("got %q and %+v", requests[0].Error, end)
	}
}

func TestHangingUpIsNotGivingUp(t *testing.T) {
	t.Parallel()
	const wait = 50 * time.Millisecond
	for broke, plan := range map[record.Break]Plan{
		record.BreakHangUp: {HangUpAfter: wait, Timeout: time.Nanosecond},
		record.BreakGaveUp: {Timeout: wait},
	} {
		plan.Count, plan.Targets = 2, serve(t, hang)
		requests, _ := run(t, plan)
		wantAll(t, requests, 2, 0, broke)
		if r := requests[1]; r.Latency-r.Lag < wait || !strings.Contains(r.Error, "50ms") {
			t.Errorf("got %+v", r)
		}
	}
}

func TestHTTPSWithAPrivateCA(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(answerOK))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	plan := Plan{Targets: []Target{{URL: server.URL}}, Count: 6, Clients: 2, Pause: minRest}

	requests, _ := run(t, plan)
	wantAll(t, requests, 6, 0, record.BreakConnect)
	if !strings.Contains(requests[0].Error, "private CA") {
		t.Errorf("the error is %q", requests[0].Error)
	}

	plan.TLS = &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: []string{"h2"}}
	plan.TLS.RootCAs.AddCert(server.Certificate())
	requests, _ = run(t, plan)
	wantAll(t, requests, 6, 200, record.Unbroken)
}

func TestConnectionsOfABurstAreLetGo(t *testing.T) {
	t.Parallel()
	client := newClient(t, serve(t, answerOK))
	for range 5 {
		longAgo := time.Now().Add(-time.Hour)
		conn, err := client.pool.dial(t.Context(), time.Now().Add(time.Minute))
		if err != nil {
			t.Fatal(err)
		}
		conn.idleSince, client.pool.idle = longAgo, append(client.pool.idle, conn)
	}
	for ended, left := time.Now(), 10; left > 0; left-- {
		ended = client.exchange(&record.Request{}, ended.Add(minRest))
	}
	if open := len(client.pool.open); open != 1 {
		t.Errorf("%d connections are open for one client", open)
	}
}

func TestRestingCostsFewConnections(t *testing.T) {
	t.Parallel()
	targets := serve(t, func(w http.ResponseWriter, r *http.Request) { say(w, r.RemoteAddr) })
	client := newClient(t, targets)
	// With the clock held still, no connection ever gets its rest.
	now, requests := time.Now(), make([]record.Request, 3*maxResting)
	lastUse := map[string]int{}
	for i := range requests {
		client.exchange(&requests[i], now)
		if last, used := lastUse[requests[i].Body]; used && i-last < maxResting {
			t.Fatalf("requests %d and %d share a connection", last, i)
		}
		lastUse[requests[i].Body] = i
	}
	wantAll(t, requests, len(requests), 200, record.Unbroken)
	if len(client.pool.open) > maxResting {
		t.Errorf("%d connections are open for one client", len(client.pool.open))
	}
}

// client sends through a transport at times that the test chooses.
type client struct {
	transport
	manner  *manner
	request *http.Request
}

func newClient(t *testing.T, targets []Target) *client {
	manner, to, err := newManner(Plan{Targets: targets})
	testenv.Check(t, err)
	c := &client{transport{ctx: t.Context(), pool: newPool(to, nil, 0)}, manner, testenv.Must(targets[0].request())(t)}
	t.Cleanup(c.pool.close)
	return c
}

func (c *client) exchange(into *record.Request, now time.Time) time.Time {
	x := &exchange{manner: c.manner}
	defer func() { *into = x.got }()
	return c.send(c.request, x, now)
}
