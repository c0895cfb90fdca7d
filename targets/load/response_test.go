package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/breakertest/breakertest/reports/record"
)

func parse(wire io.Reader, headOnly bool) (got record.Request, reusable bool, err error) {
	reader := responseReader{in: bufio.NewReader(wire)}
	reusable, err = reader.read(&got, headOnly)
	return got, reusable, err
}

func randomResponse(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var wire strings.Builder
	wire.WriteString("HTTP/1.1 " + pick("200 OK", "200", "404 Not Found", "503 ") + "\r\n")
	for range random.IntN(4) {
		wire.WriteString(pick("x-a", "X-B", "eTAG", "x_y-z") + ":" + pick("", " ", "\t ") +
			pick("", "v", "a: b", "é", strings.Repeat("long", 3000)) + pick("", " ") + pick("\r\n", "\n"))
	}
	wire.WriteString(pick("", "", "connection: keep-alive\r\n", "Connection: Close\r\n", "Connection: x, close\r\n"))
	body := strings.Repeat("0123456\r\n", []int{0, 1, 500, 9000}[random.IntN(4)])
	switch random.IntN(3) {
	case 0:
		fmt.Fprintf(&wire, "content-length: %d\r\n\r\n%s", len(body), body)
	case 1:
		wire.WriteString("transfer-encoding: Chunked\r\n\r\n")
		for chunk := range slices.Chunk([]byte(body), 100+random.IntN(9000)) {
			fmt.Fprintf(&wire, "%x%s\r\n%s\r\n", len(chunk), pick("", ";a=b"), chunk)
		}
		wire.WriteString("0\r\n" + pick("", "Sum: 1\r\n") + "\r\n")
	default:
		wire.WriteString("\r\n" + body)
	}
	return wire.String()
}

func TestResponsesReadAsInNetHTTP(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		wire := randomResponse(random)
		want, err := http.ReadResponse(bufio.NewReader(strings.NewReader(wire)), nil)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(want.Body)
		want.Body.Close()

		got, reusable, err := parse(iotest.HalfReader(strings.NewReader(wire)), false)

		if err != nil || got.Status != want.StatusCode || reusable == want.Close ||
			got.BodySize != int64(len(body)) || got.Body != string(body[:min(len(body), KeptBody)]) {
			t.Fatalf("%.200q gave status %d, %d bytes, reusable %t and %v", wire, got.Status, got.BodySize, reusable, err)
		}
		for name, values := range want.Header {
			for _, value := range values {
				if !strings.Contains("\n"+got.Header, "\n"+name+": "+value+"\n") {
					t.Fatalf("%.200q lacks %s: %.20s", got.Header, name, value)
				}
			}
		}
		if reusable {
			cut := wire[:random.IntN(len(wire))]
			if _, _, err := parse(strings.NewReader(cut), false); err == nil {
				t.Fatalf("%.200q was whole after %d of its %d bytes", wire, len(cut), len(wire))
			}
		}
	}
}

func TestAReaderGivesTheSameWhateverItReadBefore(t *testing.T) {
	t.Parallel()
	random, reader := rand.New(rand.NewPCG(3, 4)), responseReader{in: bufio.NewReader(nil)}
	wire := okResponse
	for range 600 {
		if random.IntN(2) == 0 {
			wire = randomResponse(random)
		}
		sent := wire[:len(wire)-random.IntN(2)*random.IntN(len(wire))]
		want, wantReusable, wantErr := parse(strings.NewReader(sent), false)
		var got record.Request
		reader.in.Reset(strings.NewReader(sent))
		reusable, err := reader.read(&got, false)
		if got.Streaming = want.Streaming; got != want || reusable != wantReusable || !errors.Is(err, wantErr) {
			t.Fatalf("%.200q gave %.200v, %t and %v", sent, got, reusable, err)
		}
	}
}

func TestResponseFraming(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		wire                        string
		status                      int
		headOnly, reusable, invalid bool
	}{
		{wire: "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", headOnly: true, status: 200, reusable: true},
		{wire: "HTTP/1.1 204 No Content\r\n\r\n", status: 204, reusable: true},
		{wire: "HTTP/1.1 304 Same\r\nContent-Length: 5\r\n\r\n", status: 304, reusable: true},
		{wire: "HTTP/1.1 103 Hints\r\nLink: x\r\n\r\n" + okResponse, status: 200, reusable: true},
		{wire: "HTTP/1.1 101 Switching\r\n\r\n", status: 101},
		{wire: "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", status: 200},
		{wire: okResponse + "more", status: 200},
		{wire: "HTTP/1.1 2000 OK\r\n\r\n", invalid: true},
		{wire: "HTTP/1.1 200 OK\r\nNo colon\r\n\r\n", invalid: true},
		{wire: "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", invalid: true},
		{wire: "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab", invalid: true},
		{wire: "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n", status: 200, invalid: true},
	} {
		got, reusable, err := parse(strings.NewReader(test.wire), test.headOnly)
		if got.Status != test.status || reusable != test.reusable || (err != nil) != test.invalid {
			t.Errorf("%q gave status %d, reusable %t and %v", test.wire, got.Status, reusable, err)
		}
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(okResponse)
	f.Add("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, wire string) {
		got, reusable, err := parse(strings.NewReader(wire), false)
		if err == nil && (got.Status < 101 || got.Status > 999) || err != nil && reusable || got.BodySize > int64(len(wire)) {
			t.Errorf("got %+v, reusable %t and %v", got, reusable, err)
		}
	})
}
