package spanformat

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/breakertest/breakertest/internal/span"
)

// fromOTLP reads TracesData, which is laid out as the collector's request is, and needs no gRPC.
func fromOTLP(body []byte, isJSON bool, epoch time.Time) ([]Received, error) {
	unmarshal, id := proto.Unmarshal, hex.EncodeToString
	if isJSON {
		// OTLP's JSON has ids in hexadecimal, which protojson takes for base64.
		unmarshal = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal
		id = func(raw []byte) string { return strings.ToLower(base64.StdEncoding.EncodeToString(raw)) }
	}
	var data otlp.TracesData
	if err := unmarshal(body, &data); err != nil {
		return nil, fmt.Errorf("a batch is not OTLP: %w", err)
	}
	var spans []Received
	for _, resource := range data.GetResourceSpans() {
		service := attribute(resource.GetResource().GetAttributes(), "service.name")
		for _, scope := range resource.GetScopeSpans() {
			for _, sent := range scope.GetSpans() {
				s := otlpSpan(sent, epoch)
				s.ID, s.Parent, s.Service = id(sent.GetSpanId()), id(sent.GetParentSpanId()), service
				spans = add(spans, id(sent.GetTraceId()), s)
			}
		}
	}
	return spans, nil
}

func otlpSpan(sent *otlp.Span, epoch time.Time) span.Span {
	start, end := time.Unix(0, int64(sent.GetStartTimeUnixNano())), time.Unix(0, int64(sent.GetEndTimeUnixNano()))
	s := span.Span{
		Name: sent.GetName(), Peer: attribute(sent.GetAttributes(), "peer.service"), At: start.Sub(epoch), Took: end.Sub(start),
		Kind:   map[otlp.Span_SpanKind]string{otlp.Span_SPAN_KIND_CLIENT: span.Client, otlp.Span_SPAN_KIND_SERVER: span.Server}[sent.GetKind()],
		Failed: sent.GetStatus().GetCode() == otlp.Status_STATUS_CODE_ERROR,
	}
	if s.Failed {
		s.Tags = append(s.Tags, span.Tag{Name: "error", Value: cmp.Or(sent.GetStatus().GetMessage(), "true")})
	}
	for _, pair := range sent.GetAttributes() {
		s.Tags = append(s.Tags, span.Tag{Name: pair.GetKey(), Value: text(pair.GetValue())})
	}
	return s
}

func attribute(pairs []*common.KeyValue, name string) string {
	for _, pair := range pairs {
		if pair.GetKey() == name {
			return text(pair.GetValue())
		}
	}
	return ""
}

func text(value *common.AnyValue) string {
	switch v := value.GetValue().(type) {
	case *common.AnyValue_BoolValue:
		return strconv.FormatBool(v.BoolValue)
	case *common.AnyValue_IntValue:
		return strconv.FormatInt(v.IntValue, 10)
	case *common.AnyValue_DoubleValue:
		return strconv.FormatFloat(v.DoubleValue, 'g', -1, 64)
	case *common.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, text(item))
		}
		return strings.Join(items, ", ")
	}
	return value.GetStringValue()
}
