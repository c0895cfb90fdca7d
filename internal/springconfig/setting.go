package springconfig

import (
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// Duration is the most common kind of setting.
type Duration = Setting[time.Duration]

func byDefault[T any](value T) Setting[T] { return Setting[T]{Value: value, Known: true} }

// Config's own types are built from these, so its users need not import their package.
type (
	Setting[T any] = properties.Setting[T]
	Origin         = properties.Origin
	Property       = properties.Property
	File           = properties.File
	FileValue      = properties.FileValue
	Unknown        = properties.Unknown
)

// Child is [properties.Child].
func Child(key, name string) string { return properties.Child(key, name) }

// SameKey is [properties.SameKey].
func SameKey(a, b string) bool { return properties.SameKey(a, b) }

// Flatten is [properties.Flatten].
func Flatten(name, text string) ([]Property, error) { return properties.Flatten(name, text) }

// SyntaxError is [properties.SyntaxError].
func SyntaxError(file, text string, err error) error { return properties.SyntaxError(file, text, err) }
