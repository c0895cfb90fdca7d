package record

import (
	"bytes"
	"errors"
	"io"
	"time"
)

// Senders lists the pods that sent one Traffic. It is written just before the TrafficEnd.
type Senders struct {
	Traffic int      `json:"traffic"`
	Items   []Sender `json:"items"`
}

// Sender is one pod's part in a Traffic.
type Sender struct {
	Pod  string `json:"pod"`
	Node string `json:"node"`
	// Offset is how far its clock was ahead of the run's, give or take OffsetError. Its times are corrected by that.
	Offset      time.Duration `json:"offset"`
	OffsetError time.Duration `json:"offsetError"`
	// Recorded counts its requests that reached the record.
	Recorded int64         `json:"recorded"`
	MeanLag  time.Duration `json:"meanLag"`
	MaxLag   time.Duration `json:"maxLag"`
	// Problem says how it fell short, or why it was lost.
	Problem string `json:"problem,omitempty"`
}

func (Senders) entry() {}

// MarshalBinary gives the batch's frames, with no secret masked.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func (r Requests) MarshalBinary() ([]byte, error) {
	frames, err := encodeRequests(r)
	return bytes.Join(frames, nil), err
}

// UnmarshalBinary undoes MarshalBinary.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func (r *Requests) UnmarshalBinary(frames []byte) error {
	*r = Requests{}
	for rest := bytes.NewReader(frames); rest.Len() > 0; {
		entry, _, err := readFrame(rest)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		batch, ok := entry.(Requests)
		if !ok {
			return errMalformed
		}
		if r.Items != nil {
			batch.Items = append(r.Items, batch.Items...)
		}
		*r = batch
	}
	return nil
}
