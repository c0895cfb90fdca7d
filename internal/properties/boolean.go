package properties

import "strings"

// ParseBool takes every spelling that Spring does.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return true, true
	case "false", "off", "no", "0":
		return false, true
	}
	return false, false
}

// IsTrue reports whether a text switches something on. One that is no boolean is neither true nor false.
func IsTrue(text string) bool {
	value, _ := ParseBool(text)
	return value
}

// IsFalse reports whether a text switches something off.
func IsFalse(text string) bool {
	value, ok := ParseBool(text)
	return ok && !value
}
