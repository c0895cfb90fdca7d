// Package secretname holds the one list of the names that secrets go by, and finds their values in text.
package secretname

import (
	"regexp"
	"slices"
	"strings"
)

// A dash in a word stands for any separator, or none.
var (
	// strongWords hint at a secret wherever they stand in a name.
	strongWords = []string{"authorization", "credential", "password", "pwd", "secret", "token"}
	// finalWords do so only at its end: SESSION_IDLE_TIMEOUT is no session id.
	finalWords = []string{
		"cookie", "credentials", "passphrase", "passwd", "session-id",
		"access-key", "api-key", "private-key", "secret-key", "service-key", "signing-key", "subscription-key",
	}
	// weakWords end too many harmless names, such as Idempotency-Key, to count for more than a hint.
	weakWords = []string{"key", "pass"}

	sureWords = slices.Concat(strongWords, finalWords)
)

func oneOf(words ...[]string) string {
	return `(?:` + strings.ReplaceAll(strings.Join(slices.Concat(words...), "|"), "-", "[-_.]?") + `)`
}

// Ending is a regular expression, in lower case and with no group, for the end of a secret's name.
func Ending() string { return oneOf(sureWords) }

var (
	sure       = regexp.MustCompile(`(?i)` + Ending() + `$`)
	hint       = regexp.MustCompile(`(?i)` + oneOf(strongWords) + `|` + oneOf(finalWords, weakWords) + `\b`)
	address    = regexp.MustCompile(`(?i)(url|uri|host|port)\b`)
	separators = strings.NewReplacer("-", "", "_", "", ".", "")
)

// Is reports whether a header or a key is named as a secret. "X-Auth-Token" is, while "token-uri"
// and the rate limiter's "requestedTokens" are not.
func Is(name string) bool { return sure.MatchString(name) }

// MayBe is wider than Is, for a variable whose value costs little to hide. An address such as
// TOKEN_SERVICE_URL is no secret, though its user and password are.
func MayBe(name string) bool { return Is(name) || hint.MatchString(name) && !address.MatchString(name) }

// MayOccurIn is a quick check that holds for every text in which Ending matches.
func MayOccurIn(text string) bool {
	text = separators.Replace(strings.ToLower(text))
	return slices.ContainsFunc(sureWords, func(word string) bool { return strings.Contains(text, separators.Replace(word)) })
}
