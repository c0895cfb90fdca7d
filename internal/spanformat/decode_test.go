package spanformat_test

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/breakertest/breakertest/internal/span"
	"github.com/breakertest/breakertest/internal/spanformat"
	"github.com/breakertest/breakertest/internal/testenv"
)

const (
	trace, id, parent = "5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174", "00e19b7ec3c1b173"
	zipkin, otel      = "/api/v2/spans", "/v1/traces"
)

var epoch = time.Unix(1_700_000_000, 0)

func zipped(body []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(body)
	_ = w.Close()
	return packed.Bytes()
}

func TestEveryFormatGivesTheSameSpan(t *testing.T) {
	raw := func(text string) []byte { return testenv.Must(hex.DecodeString(text))(t) }
	pair := func(key, value string) []*common.KeyValue {
		return []*common.KeyValue{{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}}}
	}
	binary := testenv.Must(proto.Marshal(&otlp.TracesData{ResourceSpans: []*otlp.ResourceSpans{{
		Resource: &resource.Resource{Attributes: pair("service.name", "orders")},
		ScopeSpans: []*otlp.ScopeSpans{{Spans: []*otlp.Span{{
			TraceId: raw(trace), SpanId: raw(id), ParentSpanId: raw(parent), Name: "get", Kind: otlp.Span_SPAN_KIND_SERVER,
			StartTimeUnixNano: 1_700_000_001e9, EndTimeUnixNano: 1_700_000_001_250e6,
			Status: &otlp.Status{Code: otlp.Status_STATUS_CODE_ERROR, Message: "late"}, Attributes: pair("status", "504"),
		}}}},
	}}}))(t)
	want := []spanformat.Received{{Trace: trace, Span: span.Span{
		ID: id, Parent: parent, Service: "orders", Name: "get", Kind: span.Server, At: time.Second, Took: 250 * time.Millisecond,
		Failed: true, Tags: []span.Tag{{Name: "error", Value: "late"}, {Name: "status", Value: "504"}},
	}}}
	for _, c := range []struct{ path, contentType, body string }{
		{otel, "application/x-protobuf", string(binary)},
		{otel, "application/json", `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"orders"}}]},"scopeSpans":[{"spans":[{
			"traceId":"` + strings.ToUpper(trace) + `","spanId":"` + id + `","parentSpanId":"` + parent + `","name":"get","kind":2,"later":1,
			"startTimeUnixNano":"1700000001000000000","endTimeUnixNano":"1700000001250000000",
			"status":{"code":2,"message":"late"},"attributes":[{"key":"status","value":{"intValue":"504"}}]}]}]}]}`},
		{zipkin, "application/json", `[{"traceId":"` + trace + `","id":"` + id + `","parentId":"` + parent + `","name":"get","kind":"SERVER",
			"timestamp":1700000001000000,"duration":250000,"localEndpoint":{"serviceName":"orders"},"tags":{"status":"504","error":"late"}},
			{"traceId":"` + trace + `","id":"` + parent + `","name":"has no time"}]`},
	} {
		for _, body := range [][]byte{[]byte(c.body), zipped([]byte(c.body))} {
			if got, err := spanformat.Decode(c.path, c.contentType, body, epoch); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %s: got %+v, %v", c.path, c.contentType, got, err)
			}
		}
	}
}

func TestBadBatchesAreRefused(t *testing.T) {
	for _, c := range []struct {
		path string
		body []byte
		want string
	}{
		{zipkin, []byte(`{"not":"a list"}`), "not Zipkin's v2 JSON"},
		{zipkin, []byte(`[{"traceId":"xyz"}]`), "not Zipkin's v2 JSON"},
		{otel, []byte("\xff\xff\xff"), "not OTLP"},
		{otel, zipped(make([]byte, 17<<20)), "limit of 16 MB"},
		{zipkin, zipped([]byte("[]"))[:12], "unexpected EOF"},
	} {
		if _, err := spanformat.Decode(c.path, "", c.body, epoch); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestALongTextIsLeftOutWhole(t *testing.T) {
	body := `[{"traceId":"1","id":"1","timestamp":1700000001000000,"tags":{"body":"` + strings.Repeat("x", 5000) + `"}}]`
	if got := testenv.Must(spanformat.Decode(zipkin, "", []byte(body), epoch))(t)[0].Tags[0].Value; got != "(5000 bytes left out)" {
		t.Errorf("got %.40q", got)
	}
}
