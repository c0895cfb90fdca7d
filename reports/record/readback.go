package record

import (
	"fmt"
	"io"
	"iter"
	"math"
)

// Requests reads back the requests of one Traffic that were written before the loop began.
// It yields an error if any entry was lost.
func (w *Writer) Requests(traffic int) iter.Seq2[Request, error] {
	return w.requests(w.stored, traffic)
}

// RequestsAsReceived is Requests with no secret masked.
func (w *Writer) RequestsAsReceived(traffic int) iter.Seq2[Request, error] {
	return w.requests(w.received, traffic)
}

// Hits reads back the hits of one scenario, as Requests does for requests.
func (w *Writer) Hits(scenario int) iter.Seq2[Hits, error] {
	return readBack[Hits](w, w.stored, shelf{kindHits, scenario})
}

// HitsAsReceived is Hits with no secret masked.
func (w *Writer) HitsAsReceived(scenario int) iter.Seq2[Hits, error] {
	return readBack[Hits](w, w.received, shelf{kindHits, scenario})
}

// BreakerEvents reads back the breaker events of one scenario, as Requests does for requests.
func (w *Writer) BreakerEvents(scenario int) iter.Seq2[BreakerEvents, error] {
	return readBack[BreakerEvents](w, w.stored, shelf{kindBreakerEvents, scenario})
}

func (w *Writer) requests(index map[shelf][]place, traffic int) iter.Seq2[Request, error] {
	return func(yield func(Request, error) bool) {
		for batch, err := range readBack[Requests](w, index, shelf{kindRequests, traffic}) {
			if err != nil {
				yield(Request{}, err)
				return
			}
			for _, request := range batch.Items {
				if !yield(request, nil) {
					return
				}
			}
		}
	}
}

func readBack[B Requests | Hits | BreakerEvents](w *Writer, index map[shelf][]place, on shelf) iter.Seq2[B, error] {
	return func(yield func(B, error) bool) {
		var none B
		w.mu.Lock()
		places, err := index[on], w.err
		w.mu.Unlock()
		if err != nil {
			yield(none, err)
			return
		}
		for _, at := range places {
			entry, err := w.entryAt(at)
			batch, ok := entry.(B)
			if err == nil && !ok {
				err = errMalformed
			}
			if err != nil {
				yield(none, fmt.Errorf("cannot read back %s at byte %d: %w", w.file.Name(), at.offset, err))
				return
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func (w *Writer) entryAt(at place) (entry Entry, err error) {
	var frame io.Reader = io.NewSectionReader(w.file, at.offset, math.MaxInt64-at.offset)
	if at.size > 0 {
		if frame, err = w.originals.open(at); err != nil {
			return nil, err
		}
	}
	entry, _, err = readFrame(frame)
	return entry, err
}
