package secretname

import (
	"net/http"
	"regexp"
	"strings"
	"unicode"
)

// MaskPrefix starts the digest that stands for a secret.
const MaskPrefix = "[masked:"

var (
	secretEnding     = Ending()
	secretName       = `[\w.-]*` + secretEnding
	quotedSecretText = `"((?:[^"\\\n]|\\.)+)"`

	// In each pattern, the group that matched is the secret.
	secretPatterns = []*regexp.Regexp{
		// A step: header "Authorization" with value "...".
		regexp.MustCompile(`(?i)"[^"\s]*` + secretEnding + `(?:'\])?" (?:with value|set to|equal to) ` + quotedSecretText),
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
		// A JWT.
		regexp.MustCompile(`\b(eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`),
		regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`),
	}
)

// mayHoldSecret spares most text the patterns, which are slow on a long log.
func mayHoldSecret(text string) bool {
	return strings.Contains(text, "Bearer ") || strings.Contains(text, "eyJ") || strings.Contains(text, "://") && strings.Contains(text, "@") || MayOccurIn(text)
}

// Replace calls replace for each value in text that stands where a secret would.
func Replace(text string, replace func(secret string) string) string {
	if !mayHoldSecret(text) {
		return text
	}
	for _, pattern := range secretPatterns {
		var result strings.Builder
		copied := 0
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			for group := 2; group < len(match); group += 2 {
				start, end := match[group], match[group+1]
				if start < 0 || isMasked(text, start) || standIn.MatchString(text[start:end]) {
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

// standIn is the name of a user's value, and not the value.
var standIn = regexp.MustCompile(`^(?:Bearer |Basic )?\{[\pL_][\pL_ .-]*\}$`)

// isMasked allows for a pattern that took the digest's bracket for punctuation.
func isMasked(text string, start int) bool {
	value := WithoutScheme(text[start:])
	return strings.HasPrefix(text[start-1:], "[masked") ||
		strings.HasPrefix(value, MaskPrefix) && !strings.HasPrefix(value[min(len(value), digestSize):], ";")
}

const digestSize = len(MaskPrefix + "0123456789ab]")

// WithoutScheme is a header's value without Bearer or Basic.
func WithoutScheme(value string) string {
	scheme, token, found := strings.Cut(value, " ")
	if found && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic")) {
		return token
	}
	return value
}

// In lists the values in a text that stand where a secret would. It takes only a mix of letters and
// digits: "password: password" must not hide that word in every response.
func In(text string) (secrets []string) {
	Replace(text, func(value string) string {
		if strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(WithoutScheme(value), unicode.IsLetter) {
			secrets = append(secrets, value)
		}
		return value
	})
	return secrets
}

// InHeader lists the values of the headers that are named as secrets, and those of single cookies.
func InHeader(header http.Header) (secrets []string) {
	for name, values := range header {
		if !Is(name) || len(values) == 1 && standIn.MatchString(values[0]) {
			continue
		}
		secrets = append(secrets, values...)
		for _, cookie := range (&http.Request{Header: http.Header{http.CanonicalHeaderKey(name): values}}).Cookies() {
			if !standIn.MatchString(cookie.Value) {
				secrets = append(secrets, cookie.Value)
			}
		}
	}
	return secrets
}

// afterName is a quoted text soon after a secret's quoted name, in a sentence that may be no step.
var afterName = regexp.MustCompile(`(?i)(` + secretEnding + `\\?["'”’][ \w]{1,24}\\?["'“‘])[^"'”’\\\n]+`)

// Hide masks the secrets in an error that may quote any line of a user's, and those that are known.
func Hide(message string, known ...string) string {
	const hidden, shortest = "[masked]", 6
	message = afterName.ReplaceAllStringFunc(message, func(match string) string {
		if start := afterName.FindStringSubmatch(match)[1]; !strings.Contains(start, "from env") {
			return start + hidden
		}
		return match
	})
	for _, secret := range append(In(message), known...) {
		if secret = WithoutScheme(secret); len(secret) >= shortest {
			message = strings.ReplaceAll(message, secret, hidden)
		}
	}
	return message
}
