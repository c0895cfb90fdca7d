package properties

import (
	"slices"
	"strconv"
	"strings"
)

// Element is one step of a key.
type Element struct {
	// ID is equal for all the spellings that Spring's relaxed binding takes for the same.
	ID        string
	Spelling  string
	bracketed bool
}

func plain(spelling string) Element { return Element{ID: Relaxed(spelling), Spelling: spelling} }

func indexed(i int) Element {
	text := strconv.Itoa(i)
	return Element{ID: text, Spelling: text, bracketed: true}
}

// ParseKey splits a key at dots and brackets. Brackets may nest, and keep their content as it is.
func ParseKey(key string) []Element {
	var elements []Element
	start, depth := 0, 0
	endPlain := func(end int) {
		if end > start {
			elements = append(elements, plain(key[start:end]))
		}
		start = end + 1
	}
	for i := range len(key) {
		switch c := key[i]; {
		case c == '[':
			if depth++; depth == 1 {
				endPlain(i)
			}
		case c == ']' && depth > 0:
			if depth--; depth == 0 {
				elements = append(elements, Element{ID: key[start:i], Spelling: key[start:i], bracketed: true})
				start = i + 1
			}
		case c == '.' && depth == 0:
			endPlain(i)
		}
	}
	if depth > 0 {
		// A bracket that is never closed is part of the name.
		start--
	}
	endPlain(len(key))
	return elements
}

// Relaxed keeps only ASCII letters and digits, in lower case.
func Relaxed(spelling string) string {
	id := make([]byte, 0, 64)
	for _, c := range []byte(spelling) {
		switch {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			id = append(id, c)
		case 'A' <= c && c <= 'Z':
			id = append(id, c+'a'-'A')
		}
	}
	if string(id) == spelling {
		return spelling
	}
	return string(id)
}

// Name is the element as the key of a map: outside brackets, Spring drops punctuation but keeps case.
func (e Element) Name() string {
	if e.bracketed {
		return e.Spelling
	}
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, e.Spelling)
}

// IsIndex reports whether the element is a position in a list.
func (e Element) IsIndex() bool { return AllDigits(e.ID) }

// AllDigits is false for the empty text.
func AllDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// After appends the element to a key.
func (e Element) After(key string) string {
	switch {
	case e.bracketed || e.IsIndex():
		return key + "[" + e.Spelling + "]"
	case key == "":
		return e.Spelling
	}
	return key + "." + e.Spelling
}

// Child appends a map key to a key, in brackets if Spring needs them.
func Child(key, name string) string {
	e := plain(name)
	e.bracketed = e.Name() != name
	return e.After(key)
}

// SameKey reports whether Spring takes two spellings for one key.
func SameKey(a, b string) bool {
	return slices.EqualFunc(ParseKey(a), ParseKey(b), func(x, y Element) bool { return x.ID == y.ID })
}
