package relay_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/breakertest/breakertest/internal/relay"
	"github.com/breakertest/breakertest/internal/testenv"
)

func relayTo(t *testing.T, app http.HandlerFunc) *relay.Relay {
	server := httptest.NewServer(app)
	t.Cleanup(server.Close)
	r := testenv.Must(relay.Start(server.URL, nil, http.Header{"X-Label": {"personal"}}))(t)
	t.Cleanup(func() { testenv.Check(t, r.Close()) })
	r.Open()
	return r
}

func answerTo(request *http.Request) string {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "no answer"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func get(t *testing.T, url string) *http.Request {
	return testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t)
}

func TestARequestArrivesAsItWasSentButForItsLabel(t *testing.T) {
	r := relayTo(t, func(w http.ResponseWriter, request *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprint(w, request.Host, " ", request.RequestURI, " ", request.Header["X-Forwarded-For"], request.Header["X-Label"])
	})
	began := time.Now()
	if r.Activity().Since(began) {
		t.Error("there is activity before any request")
	}
	request := get(t, r.URL+"/a%2Fb?x=1;y=%zz")
	request.Host, request.Header = "shop.test", http.Header{"X-Forwarded-For": {"client"}, "X-Label": {"forged"}}
	if got, want := answerTo(request), "418 shop.test /a%2Fb?x=1;y=%zz [client] [personal]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !r.Activity().Since(began) {
		t.Error("the request was not noted")
	}
}

func TestNoAnswerIsMadeUpForAnAppThatGivesNone(t *testing.T) {
	r := relayTo(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if got := answerTo(get(t, r.URL)); got != "no answer" {
		t.Errorf("got %q", got)
	}
}

func TestShutEndsWhatHangsAndHoldsOffTheRest(t *testing.T) {
	arrived, left, answer := make(chan struct{}), make(chan struct{}), make(chan string)
	r := relayTo(t, func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/hang" {
			close(arrived)
			<-request.Context().Done()
			close(left)
		}
	})
	hanging := get(t, r.URL+"/hang")
	go func() { answer <- answerTo(hanging) }()
	<-arrived
	r.Shut()
	<-left
	if got := <-answer; got != "no answer" {
		t.Errorf("the hanging request got %q", got)
	}
	if got := answerTo(get(t, r.URL)); !strings.HasPrefix(got, "503 breakertest:") {
		t.Errorf("while it is shut, a request gets %q", got)
	}
	if r.Open(); answerTo(get(t, r.URL)) != "200 " {
		t.Error("it lets nothing through once it is open again")
	}
}
