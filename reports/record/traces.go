package record

import (
	"encoding/json"
	"slices"

	"github.com/breakertest/breakertest/internal/secretname"
	"github.com/breakertest/breakertest/internal/span"
)

// Traces is the spans that apps sent of some of a scenario's requests. docs/traces.md says which are kept.
type Traces struct{ span.Batch }

func (Traces) entry() {}

func encodeTraces(traces Traces) ([][]byte, error) {
	plain, err := json.Marshal(traces)
	if err != nil {
		return nil, err
	}
	frame, err := newFrame(kindTraces, compressor().EncodeAll(plain, nil))
	return [][]byte{frame}, err
}

func decodeTraces(payload []byte) (Entry, error) {
	plain, err := decompressor().DecodeAll(payload, nil)
	if err != nil {
		return nil, errMalformed
	}
	return decodeJSON[Traces](plain)
}

func (m *masker) traces(traces Traces) Traces {
	mask := func(name, text string) string {
		if name != "" && text != "" && secretname.Is(name) {
			return m.digest(text)
		}
		m.prose(&text)
		return text
	}
	traces.Items = slices.Clone(traces.Items)
	for i := range traces.Items {
		spans := slices.Clone(traces.Items[i].Spans)
		for j := range spans {
			spans[j] = spans[j].Masked(mask)
		}
		traces.Items[i].Spans = spans
	}
	return traces
}
