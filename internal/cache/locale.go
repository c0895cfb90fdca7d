package cache

import (
	"runtime"
	"strings"
	"unicode"
)

// Locale is what a JVM's environment needs for it to open these paths. On Linux it decodes them by its
// locale, which is ASCII if none is set or the one that is set is not installed.
func Locale(paths ...string) []string {
	if runtime.GOOS == "linux" && strings.ContainsFunc(strings.Join(paths, ""), func(r rune) bool { return r > unicode.MaxASCII }) {
		return []string{"LC_ALL=C.UTF-8"}
	}
	return nil
}
