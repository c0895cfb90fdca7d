package record

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
)

// originals holds the batches that masking changed, as they were received, for assertions to judge.
// Its file has no name and is encrypted with a key that is never stored, so it ends with the run.
type originals struct {
	file   *os.File
	cipher cipher.AEAD
	size   int64
}

// place is where a frame is: in the record, or if it has a size, among the originals.
type place struct {
	offset int64
	size   int
}

func newOriginals(dir string) (*originals, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key)
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	o := &originals{}
	if o.cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
		return nil, err
	}
	if o.file, err = os.CreateTemp(dir, ".received-"); err != nil {
		return nil, err
	}
	if err := os.Remove(o.file.Name()); err != nil {
		return nil, errors.Join(err, o.file.Close())
	}
	return o, nil
}

func (o *originals) add(frame []byte) (place, error) {
	n, err := o.file.Write(o.cipher.Seal(nil, nil, frame, nil))
	o.size += int64(n)
	return place{o.size - int64(n), n}, err
}

func (o *originals) open(at place) (io.Reader, error) {
	sealed := make([]byte, at.size)
	if _, err := o.file.ReadAt(sealed, at.offset); err != nil {
		return nil, err
	}
	frame, err := o.cipher.Open(nil, nil, sealed, nil)
	return bytes.NewReader(frame), err
}

// altered reports whether masking changed a batch that assertions read.
func altered(received, stored Entry) bool {
	switch e := received.(type) {
	case Requests:
		return !slices.Equal(e.Items, stored.(Requests).Items)
	case Hits:
		return !slices.Equal(e.Items, stored.(Hits).Items)
	}
	return false
}
