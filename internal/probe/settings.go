package probe

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Settings is the launch as a java.util.Properties file.
func (l Launch) Settings() []byte {
	values := map[string]string{
		"host": l.Host, "port": strconv.Itoa(l.Port), "token": l.Token,
		"fence.allowed": strings.Join(l.Fence.Allowed, " "), "fence.trust": l.Fence.Trust,
	}
	for from, to := range l.Fence.Redirects {
		values["fence.redirect."+from] = to
	}
	var file []byte
	for _, key := range slices.Sorted(maps.Keys(values)) {
		file = fmt.Appendf(file, "%s=%s\n", escapeProperty(key), escapeProperty(values[key]))
	}
	return file
}

func escapeProperty(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		case strings.ContainsRune(`\ =:#!`, rune(unit)):
			fmt.Fprintf(&escaped, `\%c`, unit)
		default:
			escaped.WriteByte(byte(unit))
		}
	}
	return escaped.String()
}
