package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Writer appends to a record, and reads back what it has written. It is safe for concurrent use.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Writer struct {
	file      *os.File
	originals *originals
	masker    *masker

	mu   sync.Mutex
	size int64
	err  error
	tees []func(Entry)
	// Each batch is listed twice, as stored and as received.
	stored, received map[shelf][]place
}

// shelf is the requests of one traffic, or the hits or events of one scenario.
type shelf struct {
	kind kind
	id   int
}

func shelfOf(entry Entry) (shelf, bool) {
	switch e := entry.(type) {
	case Requests:
		return shelf{kindRequests, e.Traffic}, true
	case Hits:
		return shelf{kindHits, e.Scenario}, true
	case BreakerEvents:
		return shelf{kindBreakerEvents, e.Scenario}, true
	}
	return shelf{}, false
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
	w := &Writer{file: file, masker: newMasker(), stored: map[shelf][]place{}, received: map[shelf][]place{}}
	w.append(fmt.Appendf(nil, "%s%d\n", signature, version))
	if w.err != nil {
		return nil, w.Close()
	}
	return w, nil
}

// Write masks an entry and hands it to the operating system before it returns, so a killed
// run loses nothing that was written. It leaves the caller's entry unchanged. After one error,
// every later call returns that error.
func (w *Writer) Write(received Entry) error {
	entry := w.masker.entry(received)
	frames, err := encode(entry)
	var unmasked [][]byte
	if err == nil && altered(received, entry) {
		unmasked, err = encode(received)
	}

	w.mu.Lock()
	w.fail(err)
	on, isBatch := shelfOf(entry)
	for _, frame := range frames {
		if isBatch {
			w.stored[on] = append(w.stored[on], place{offset: w.size})
		}
		if isBatch && unmasked == nil {
			w.received[on] = append(w.received[on], place{offset: w.size})
		}
		w.append(frame)
	}
	for _, frame := range unmasked {
		w.keepOriginal(on, frame)
	}
	tees, err := w.tees, w.err
	w.mu.Unlock()

	for _, tee := range tees {
		tee(entry)
	}
	return err
}

func (w *Writer) keepOriginal(on shelf, frame []byte) {
	var err error
	if w.originals == nil && w.err == nil {
		w.originals, err = newOriginals(filepath.Dir(w.file.Name()))
	}
	if w.fail(err); w.err == nil {
		at, err := w.originals.add(frame)
		w.received[on] = append(w.received[on], at)
		w.fail(err)
	}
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
	if w.originals != nil {
		_ = w.originals.file.Close()
	}
	if err := w.file.Close(); !errors.Is(err, os.ErrClosed) {
		w.fail(err)
	}
	return w.err
}

// Mask hides a secret wherever it appears in later entries. A secret shorter than 6 bytes
// would match ordinary text, so it is hidden only as the whole value of a header.
func (w *Writer) Mask(secret string) { w.masker.add(secret) }

// Masked is text as it would be stored in a body or a path. Each secret becomes a digest that is
// keyed for this run, so two results are equal only if the inputs were.
func (w *Writer) Masked(text string) string { return w.masker.known.replace(text) }

// MaskedHeader is the value of a header as it would be stored.
func (w *Writer) MaskedHeader(name, value string) string {
	return w.masker.headerValue(name, value)
}
