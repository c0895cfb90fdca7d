package springconfig

import (
	"strconv"
	"strings"
)

// element is one step of a key.
type element struct {
	// id is equal for all the spellings that Spring's relaxed binding takes for the same.
	id        string
	spelling  string
	bracketed bool
}

func plain(spelling string) element { return element{id: relaxed(spelling), spelling: spelling} }

func indexed(i int) element {
	text := strconv.Itoa(i)
	return element{id: text, spelling: text, bracketed: true}
}

// parseKey splits a key at dots and brackets. Brackets may nest, and keep their content as it is.
func parseKey(key string) []element {
	var elements []element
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
				elements = append(elements, element{id: key[start:i], spelling: key[start:i], bracketed: true})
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

// relaxed keeps only ASCII letters and digits, in lower case.
func relaxed(spelling string) string {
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

// name is the element as the key of a map: outside brackets, Spring drops punctuation but keeps case.
func (e element) name() string {
	if e.bracketed {
		return e.spelling
	}
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, e.spelling)
}

func (e element) isIndex() bool { return allDigits(e.id) }

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// after appends the element to a key.
func (e element) after(key string) string {
	switch {
	case e.bracketed || e.isIndex():
		return key + "[" + e.spelling + "]"
	case key == "":
		return e.spelling
	}
	return key + "." + e.spelling
}

// Child appends a map key, such as a breaker's name, to a key, in brackets if Spring needs them.
func Child(key, name string) string {
	e := plain(name)
	e.bracketed = e.name() != name
	return e.after(key)
}
