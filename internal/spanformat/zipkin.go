package spanformat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/openzipkin/zipkin-go/model"

	"github.com/breakertest/breakertest/internal/span"
)

const sendTimeout = 10 * time.Second

func fromZipkin(body []byte, epoch time.Time) ([]Received, error) {
	var models []model.SpanModel
	if err := json.Unmarshal(body, &models); err != nil {
		return nil, fmt.Errorf("a batch is not Zipkin's v2 JSON: %w", err)
	}
	var spans []Received
	for _, m := range models {
		s := span.Span{
			ID: m.ID.String(), Service: serviceOf(m.LocalEndpoint), Peer: serviceOf(m.RemoteEndpoint),
			Name: m.Name, Kind: string(m.Kind), At: m.Timestamp.Sub(epoch), Took: m.Duration,
		}
		if m.ParentID != nil {
			s.Parent = m.ParentID.String()
		}
		_, s.Failed = m.Tags["error"]
		for _, name := range slices.Sorted(maps.Keys(m.Tags)) {
			s.Tags = append(s.Tags, span.Tag{Name: name, Value: m.Tags[name]})
		}
		spans = add(spans, m.TraceID.String(), s)
	}
	return spans, nil
}

func serviceOf(endpoint *model.Endpoint) string {
	if endpoint == nil {
		return ""
	}
	return endpoint.ServiceName
}

func toZipkin(s Received, epoch time.Time) model.SpanModel {
	m := model.SpanModel{
		Name: s.Name, Kind: model.Kind(s.Kind), Timestamp: epoch.Add(s.At), Duration: max(s.Took, time.Microsecond),
		LocalEndpoint: &model.Endpoint{ServiceName: s.Service}, RemoteEndpoint: &model.Endpoint{ServiceName: s.Peer}, Tags: map[string]string{},
	}
	m.TraceID, _ = model.TraceIDFromHex(s.Trace)
	id, _ := strconv.ParseUint(s.ID, 16, 64)
	m.ID = model.ID(id)
	if parent, err := strconv.ParseUint(s.Parent, 16, 64); err == nil {
		m.ParentID = new(model.ID(parent))
	}
	if s.Failed {
		m.Tags["error"] = "true"
	}
	for _, tag := range s.Tags {
		m.Tags[tag.Name] = tag.Value
	}
	return m
}

// SendToZipkin posts spans to the server at a base URL, and to no other: it takes no proxy and follows no redirect.
func SendToZipkin(ctx context.Context, baseURL string, spans []Received, epoch time.Time) error {
	models := make([]model.SpanModel, len(spans))
	for i, s := range spans {
		models[i] = toZipkin(s, epoch)
	}
	body, err := json.Marshal(models)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+"/api/v2/spans", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}
