package properties

import (
	"strconv"
	"strings"
)

// Setting is a value and where it comes from. One that isn't Known must not be relied on: its Value is
// at best what the files alone would give, and Origin.Doubt says why.
type Setting[T any] struct {
	Value  T
	Known  bool
	Origin Origin
}

// Origin is where a value comes from. With no File it is a library default.
type Origin struct {
	File string
	// Line is zero for sources without lines, such as the environment.
	Line int
	// Inherited names the block that the value was inherited from, such as "configs.default".
	Inherited string
	// Placeholder names a variable that was unset, so that its default applies.
	Placeholder string
	// Doubt is why the value is unknown.
	Doubt string
	// Secret is set when the value was filled in from a password, token or the like.
	Secret bool
	// Syntax is set for a source whose name does not tell how it is written.
	Syntax syntax
	// InFiles is the value that the running app overrides, and Code the place in its sources that may do so.
	InFiles FileValue
	Code    string
}

// IsDefault reports whether no source sets the value.
func (o Origin) IsDefault() bool { return o.File == "" }

// MayBeSet starts the doubt about a value that something other than the files may override.
const MayBeSet = "may be set "

// Tentative reports whether the value is what the files give, though code or a config server may override it.
func (o Origin) Tentative() bool { return strings.HasPrefix(o.Doubt, MayBeSet) }

// Place is "application.yml:12" or "library default".
func (o Origin) Place() string {
	switch {
	case o.IsDefault():
		return "library default"
	case o.Line == 0:
		return o.File
	}
	return o.File + ":" + strconv.Itoa(o.Line)
}

// CodePlace is Code as a file and a line. It is empty if Code is.
func (o Origin) CodePlace() Origin {
	colon := max(strings.LastIndexByte(o.Code, ':'), 0)
	line, _ := strconv.Atoi(strings.TrimPrefix(o.Code[colon:], ":"))
	return Origin{File: o.Code[:colon], Line: line}
}

func (o Origin) String() string {
	text := o.Place()
	if o.Inherited != "" {
		text += ", inherited from " + o.Inherited
	}
	if o.Placeholder != "" {
		text += ", unless " + o.Placeholder + " is set"
	}
	if o.Code != "" {
		text += ", see " + o.Code
	}
	switch {
	case o.Doubt == "":
		return text
	case o.IsDefault():
		return o.Doubt
	}
	return text + ", " + o.Doubt
}

// Doubted makes a setting unknown. It keeps an earlier doubt, and an empty reason changes nothing.
func (s Setting[T]) Doubted(reason string) Setting[T] {
	if s.Known && reason != "" {
		s.Known, s.Origin.Doubt = false, reason
	}
	return s
}

// WithValue keeps what is known of a setting and changes its value.
func WithValue[T, U any](s Setting[T], value U) Setting[U] {
	return Setting[U]{Value: value, Known: s.Known, Origin: s.Origin}
}

// FileValue is what a file sets a key to.
type FileValue struct {
	Value, File string
	Line        int
}

// Place is such as "application.yml:12".
func (v FileValue) Place() string { return Origin{File: v.File, Line: v.Line}.Place() }
