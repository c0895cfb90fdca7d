package record

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/breakertest/breakertest/internal/secretname"
)

var (
	secretEnding     = secretname.Ending()
	secretName       = `[\w.-]*` + secretEnding
	quotedSecretText = `"((?:[^"\\\n]|\\.)+)"`

	// In each pattern, the group that matched is the secret.
	secretPatterns = []*regexp.Regexp{
		// A step: header "Authorization" with value "...".
		regexp.MustCompile(`(?i)"` + secretName + `" (?:with value|set to|equal to) ` + quotedSecretText),
		// A YAML block scalar, such as a private key. Its lines have no colon; the next key does.
		regexp.MustCompile(`(?im)` + secretEnding + `:[ \t]*[|>][-+]?\r?\n[ \t]+([^:\s][^:\r\n]*(?:\r?\n[ \t]+[^:\r\n]+)*)\r?$`),
		// A filter's shortcut form: AddRequestHeader=Authorization, ...
		regexp.MustCompile(`(?i)(?:Header|Parameter)=` + secretName + `,[ \t]*([^\r\n"']+)`),
		// A filter's expanded form.
		regexp.MustCompile(`(?i)name:[ \t]*["']?` + secretName + `["']?,?\s+value:[ \t]*["']?([^\r\n"'}]+)`),
		// A line of YAML, properties or headers, whose value may hold spaces.
		regexp.MustCompile(`(?im)^[ \t-]*` + secretName + `[ \t]*[:=][ \t]*([^\s"'|>][^\r\n]*)`),
		// JSON, a query or a log line.
		regexp.MustCompile(`(?i)` + secretEnding + `\\?["']?[ \t]*[:=][ \t]*(?:` + quotedSecretText +
			`|'([^'\n]+)'|\\"([^"\\\n]+)|\[?((?:(?:Bearer|Basic) )?[^\s"'&,;{}\[\]|>]+))`),
		regexp.MustCompile(`\bBearer ([\w.~+/=-]{12,})`),
		regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`),
	}
)

// mayHoldSecret spares most text the patterns, which are slow on a long log.
func mayHoldSecret(text string) bool {
	return strings.Contains(text, "Bearer ") || strings.Contains(text, "://") && strings.Contains(text, "@") || secretname.MayOccurIn(text)
}

// replaceSecrets calls replace for each value in text that stands where a secret would.
func replaceSecrets(text string, replace func(secret string) string) string {
	if !mayHoldSecret(text) {
		return text
	}
	for _, pattern := range secretPatterns {
		var result strings.Builder
		copied := 0
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			for group := 2; group < len(match); group += 2 {
				start, end := match[group], match[group+1]
				if start < 0 || isMasked(text, start) {
					continue
				}
				result.WriteString(text[copied:start])
				result.WriteString(replace(text[start:end]))
				copied = end
			}
		}
		text = result.String() + text[copied:]
	}
	return text
}

// isMasked allows for a pattern that took the digest's bracket for punctuation.
func isMasked(text string, start int) bool {
	value := withoutScheme(text[start:])
	return strings.HasPrefix(text[start-1:], "[masked") ||
		strings.HasPrefix(value, maskPrefix) && !strings.HasPrefix(value[min(len(value), digestSize):], ";")
}

const digestSize = len(maskPrefix + "0123456789ab]")

// Redacted hides what looks like a secret in a stored body, for showing it to people.
//
// Deprecated: only breakertest itself needs this. It keeps working.
func Redacted(body string) string {
	return replaceSecrets(body, func(string) string { return "[masked]" })
}

// prose masks text that people wrote or will read, where a guess costs nothing.
func (m *masker) prose(texts ...*string) {
	known := m.known()
	for _, text := range texts {
		*text = replaceSecrets(known.replace(*text), m.digest)
	}
}

// learn takes the secrets that a scenario spells out, so that their echoes in bodies and logs are
// masked too. Only a mix of letters and digits is learnt: "password: password" must not hide
// that word in every response.
func (m *masker) learn(text string) {
	replaceSecrets(text, func(value string) string {
		if strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(withoutScheme(value), unicode.IsLetter) {
			m.add(value)
		}
		return value
	})
}
