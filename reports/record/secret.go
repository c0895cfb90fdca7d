package record

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/breakertest/breakertest/internal/secretname"
)

// shortestSecret is also the length of the start by which a secret is looked up.
const shortestSecret = 6

// secrets finds any number of known texts in one pass.
type secrets struct {
	mu      sync.RWMutex
	digests map[string]string
	// lengths are those of the secrets with each start, shortest first.
	lengths map[string][]int
	// opens spares most places in a text that lookup, going by their first two bytes.
	opens [256][256]bool
}

func (s *secrets) add(text string, digest func(string) string) {
	// A token is often logged or echoed without its scheme.
	text = secretname.WithoutScheme(strings.TrimSpace(text))
	if text == "" || s.has(text) {
		return
	}
	inJSON, _ := json.Marshal(text)
	quoted, marshalled := inQuotes(text), string(inJSON[1:len(inJSON)-1])
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range []string{
		text, url.QueryEscape(text), url.PathEscape(text), quoted, inQuotes(quoted), marshalled, inQuotes(marshalled), strings.ReplaceAll(text, "/", `\/`),
	} {
		if s.digests[form] != "" {
			continue
		}
		if s.digests[form] = digest(form); len(form) < shortestSecret {
			continue
		}
		start := form[:shortestSecret]
		if i, known := slices.BinarySearch(s.lengths[start], len(form)); !known {
			s.lengths[start], s.opens[form[0]][form[1]] = slices.Insert(s.lengths[start], i, len(form)), true
		}
	}
}

func inQuotes(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

func (s *secrets) has(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.digests[text] != ""
}

// replace takes the longest secret at each place.
func (s *secrets) replace(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.lengths) == 0 {
		return text
	}
	var masked strings.Builder
	copied := 0
	for at := 0; at+shortestSecret <= len(text); at++ {
		if !s.opens[text[at]][text[at+1]] {
			continue
		}
		for _, length := range slices.Backward(s.lengths[text[at:at+shortestSecret]]) {
			if at+length > len(text) {
				continue
			}
			if digest := s.digests[text[at:at+length]]; digest != "" {
				masked.WriteString(text[copied:at])
				masked.WriteString(digest)
				copied = at + length
				at = copied - 1
				break
			}
		}
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

// Redacted hides what looks like a secret in a stored body, for showing it to people.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func Redacted(body string) string {
	return secretname.Replace(body, func(string) string { return "[masked]" })
}
