package load

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/breakertest/breakertest/internal/span"
)

// appendHead writes a request up to its body. Request.Write would do it at several times the cost, most of it in sorting and checking
// headers that Plan.Check has seen.
func appendHead(out []byte, request *http.Request, attack string, tracing *span.Tracing, seq int64) []byte {
	target := request.URL
	out = append(append(append(out, request.Method...), ' '), cmp.Or(target.EscapedPath(), "/")...)
	if target.RawQuery != "" || target.ForceQuery {
		out = appendQuery(append(out, '?'), target.RawQuery)
	}
	out = appendField(append(out, " HTTP/1.1\r\n"...), "Host", request.Host)
	out = appendField(out, attackHeader, attack)
	if request.Header["User-Agent"] == nil {
		out = appendField(out, "User-Agent", "breakertest")
	}
	if method := request.Method; request.ContentLength > 0 || method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch {
		out = append(strconv.AppendInt(append(out, "Content-Length: "...), request.ContentLength, 10), "\r\n"...)
	}
	traced := false
	for name, values := range request.Header {
		traced = traced || span.IsHeader(name)
		if name == "Host" || name == "Content-Length" || name == "Transfer-Encoding" || name == "Trailer" {
			continue
		}
		for _, value := range values {
			out = appendField(out, name, value)
		}
	}
	if !traced {
		out = tracing.AppendHeaders(out, seq)
	}
	return append(out, "\r\n"...)
}

func appendField(out []byte, name, value string) []byte {
	return append(append(append(append(out, name...), ": "...), value...), "\r\n"...)
}

// appendQuery escapes what a URI cannot hold, and leaves alone the escapes that the user wrote.
func appendQuery(out []byte, query string) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range []byte(query) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#<>\\^`{|}", c) >= 0 {
			out = append(out, '%', digits[c>>4], digits[c&15])
		} else {
			out = append(out, c)
		}
	}
	return out
}
