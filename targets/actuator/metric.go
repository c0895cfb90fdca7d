package actuator

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics scrapes the Prometheus endpoint. Summaries and histograms come as the series that
// Prometheus would store: _count, _sum and so on.
func (c *Client) Metrics(ctx context.Context) (model.Vector, error) {
	reply, err := c.call(ctx, http.MethodGet, "/prometheus", "text/plain;version=0.0.4", "", 0)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(reply))
	if err != nil {
		return nil, fmt.Errorf("the actuator's reply from /prometheus is not in Prometheus's text format: %w", err)
	}
	return expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
}
