package waterfall

import (
	"fmt"
	"slices"

	"github.com/breakertest/breakertest/internal/span"
)

// Spans gives every row as a span, under the row that it is part of, for a tracing server to draw the same picture.
func (w *Waterfall) Spans() []span.Span {
	ids, taken := map[*Row]string{}, map[string]bool{}
	var spans []span.Span
	for i, r := range w.Rows {
		s := r.Span
		if s.ID == "" || taken[s.ID] {
			s.ID = fmt.Sprintf("%s%04x", span.ClientID[:12], 0x8000+i)
		}
		ids[r], taken[s.ID], s.Parent = s.ID, true, ids[r.parent]
		if r.Outcome != "" {
			s.Tags = append(slices.Clip(s.Tags), span.Tag{Name: "outcome", Value: r.Outcome})
		}
		if r.Kind == Request {
			s.Service = "breakertest"
		}
		spans = append(spans, s)
	}
	return spans
}
