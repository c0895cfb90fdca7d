package record

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"sync"
)

// Writer appends to a record, and reads back what it has written. It is safe for concurrent use.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Writer struct {
	file   *os.File
	masker *masker

	mu   sync.Mutex
	size int64
	err  error
	tees []func(Entry)
	// These hold file offsets: of requests by traffic, and of hits and events by scenario.
	requestFrames, hitFrames, eventFrames map[int][]int64
}

// Create starts a record in dir, making the folder if need be and replacing an older record.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func Create(dir string) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make the out folder: %w", err)
	}
	// Unlinking, not truncating, leaves a run that still writes the older record its own evidence.
	path := filepath.Join(dir, FileName)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot replace the older record: %w", err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot create the record: %w", err)
	}
	w := &Writer{
		file: file, masker: newMasker(),
		requestFrames: map[int][]int64{}, hitFrames: map[int][]int64{}, eventFrames: map[int][]int64{},
	}
	w.append(fmt.Appendf(nil, "%s%d\n", signature, version))
	if w.err != nil {
		return nil, w.Close()
	}
	return w, nil
}

// Write masks an entry and hands it to the operating system before it returns, so a killed
// run loses nothing that was written. It leaves the caller's entry unchanged. After one error,
// every later call returns that error.
func (w *Writer) Write(entry Entry) error {
	entry = w.masker.entry(entry)
	frames, err := encode(entry)

	w.mu.Lock()
	w.fail(err)
	for _, frame := range frames {
		switch e := entry.(type) {
		case Requests:
			w.requestFrames[e.Traffic] = append(w.requestFrames[e.Traffic], w.size)
		case Hits:
			w.hitFrames[e.Scenario] = append(w.hitFrames[e.Scenario], w.size)
		case BreakerEvents:
			w.eventFrames[e.Scenario] = append(w.eventFrames[e.Scenario], w.size)
		}
		w.append(frame)
	}
	tees, err := w.tees, w.err
	w.mu.Unlock()

	for _, tee := range tees {
		tee(entry)
	}
	return err
}

func (w *Writer) append(data []byte) {
	if w.err != nil {
		return
	}
	n, err := w.file.Write(data)
	w.size += int64(n)
	w.fail(err)
}

func (w *Writer) fail(err error) {
	if w.err == nil && err != nil {
		w.err = fmt.Errorf("cannot write the record: %w", err)
	}
}

// Tee passes every later entry, masked, to observe, on the goroutine that writes it.
func (w *Writer) Tee(observe func(Entry)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tees = append(w.tees, observe)
}

// Err is the first error that the Writer met.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Close ends the record and returns the first error that the Writer met. It may be called twice.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.file.Close(); !errors.Is(err, os.ErrClosed) {
		w.fail(err)
	}
	return w.err
}

// Requests reads back the requests of one Traffic that were written before the loop began.
// It yields an error if any entry was lost.
func (w *Writer) Requests(traffic int) iter.Seq2[Request, error] {
	return func(yield func(Request, error) bool) {
		for batch, err := range readBack[Requests](w, w.requestFrames, traffic) {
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

// Hits reads back the hits of one scenario, as Requests does for requests.
func (w *Writer) Hits(scenario int) iter.Seq2[Hits, error] {
	return readBack[Hits](w, w.hitFrames, scenario)
}

// BreakerEvents reads back the breaker events of one scenario, as Requests does for requests.
func (w *Writer) BreakerEvents(scenario int) iter.Seq2[BreakerEvents, error] {
	return readBack[BreakerEvents](w, w.eventFrames, scenario)
}

func readBack[B Requests | Hits | BreakerEvents](w *Writer, index map[int][]int64, id int) iter.Seq2[B, error] {
	return func(yield func(B, error) bool) {
		var none B
		w.mu.Lock()
		offsets, err := index[id], w.err
		w.mu.Unlock()
		if err != nil {
			yield(none, err)
			return
		}
		for _, offset := range offsets {
			entry, _, err := readFrame(io.NewSectionReader(w.file, offset, math.MaxInt64-offset))
			batch, ok := entry.(B)
			if err == nil && !ok {
				err = errMalformed
			}
			if err != nil {
				yield(none, fmt.Errorf("cannot read back %s at byte %d: %w", w.file.Name(), offset, err))
				return
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// Mask hides a secret wherever it appears in later entries. A secret shorter than 6 bytes
// would match ordinary text, so it is hidden only as the whole value of a header.
func (w *Writer) Mask(secret string) { w.masker.add(secret) }

// Masked is text as it would be stored in a body or a path. Each secret becomes a digest that is
// keyed for this run, so two results are equal only if the inputs were.
func (w *Writer) Masked(text string) string { return w.masker.known().replace(text) }

// MaskedHeader is the value of a header as it would be stored.
func (w *Writer) MaskedHeader(name, value string) string {
	return w.masker.headerValue(w.masker.known(), name, value)
}
