package senders

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// mostTokenBytes keeps a secret well within the 1 MB that Kubernetes allows.
const mostTokenBytes = 256 << 10

// secret is what a sender has before any command.
type secret struct {
	// Key seals every message, as some clusters record what is said to a pod.
	Key []byte
	// Tokens are the header values that were known when the pods started. Orders name them by their index.
	Tokens [][]byte
	// CA is the authorities to trust in PEM form, or empty for the image's own.
	CA []byte
}

func newSecret(tokens []string, ca []byte) secret {
	s := secret{Key: make([]byte, 32), CA: ca}
	_, _ = rand.Read(s.Key)
	size := 0
	for _, token := range slices.Compact(slices.Sorted(slices.Values(tokens))) {
		if size += len(token); size <= mostTokenBytes {
			s.Tokens = append(s.Tokens, []byte(token))
		}
	}
	return s
}

// tokenMark starts an index into Tokens. No valid header value has it.
const tokenMark = "\x00"

func (s secret) toIndex(value string) string {
	if i := slices.IndexFunc(s.Tokens, func(token []byte) bool { return string(token) == value }); i >= 0 {
		return tokenMark + strconv.Itoa(i)
	}
	return value
}

func (s secret) fromIndex(value string) string {
	index, marked := strings.CutPrefix(value, tokenMark)
	if i, err := strconv.Atoi(index); marked && err == nil && i < len(s.Tokens) {
		return string(s.Tokens[i])
	}
	return value
}

func mapValues(header http.Header, change func(string) string) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i := range values {
			values[i] = change(values[i])
		}
	}
	return header
}
