// Package token signs the JWTs that get a scenario's requests past an app's security, with the keys
// of a mock issuer or with a secret of the app's own.
package token

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/breakertest/breakertest/internal/harness"
)

const (
	jwtPrefix = "spring.security.oauth2.resourceserver.jwt."
	subject   = "breakertest"
	lifetime  = 24 * time.Hour
)

// Minter signs the tokens of one harness file. It is never changed after New, so goroutines may share it.
type Minter struct {
	file  *harness.File
	token *harness.Token
	// keys and settings are the mock issuer's. A token that is signed with a secret has neither.
	keys     keys
	settings []setting
}

// New makes the issuer's keys. It returns nil for a file with no token block.
func New(file *harness.File) (*Minter, error) {
	if file.Token == nil {
		return nil, nil
	}
	m := &Minter{file: file, token: file.Token}
	if m.token.Issuer == "" {
		return m, nil
	}
	var err error
	if m.keys, err = newKeys(); err != nil {
		return nil, fmt.Errorf("making the keys of the mock issuer: %w", err)
	}
	m.settings = issuerSettings(file)
	return m, nil
}

// Candidates are the headers to try, likeliest first. The issuerURL is the mock issuer's as the app
// sees it. The function gives a property of the running app; if that is not set, it gives nothing or an error.
func (m *Minter) Candidates(issuerURL string, property func(key string) (string, error)) ([]http.Header, error) {
	optional := func(key string) string {
		value, err := property(jwtPrefix + key)
		if err != nil {
			return ""
		}
		return value
	}
	first := func(key string) string {
		value, _, _ := strings.Cut(cmp.Or(optional(key), optional(key+"[0]")), ",")
		return strings.TrimSpace(value)
	}
	var keys []jose.SigningKey
	var issuers []string
	if m.token.Issuer != "" {
		keys = []jose.SigningKey{m.keys.signing(cmp.Or(m.token.Algorithm, first("jws-algorithms")))}
		issuers = m.issuers(issuerURL, optional("issuer-uri"))
	} else {
		var err error
		if keys, err = m.secretKeys(property); err != nil {
			return nil, err
		}
		issuers = []string{cmp.Or(optional("issuer-uri"), subject)}
	}
	if _, given := m.token.Claims["iss"]; given {
		issuers = issuers[:1]
	}
	audience := first("audiences")
	var headers []http.Header
	for _, issuer := range issuers {
		for _, key := range keys {
			token, err := sign(key, m.claims(issuer, audience))
			if err != nil {
				return nil, err
			}
			headers = append(headers, m.carriers(token)...)
		}
	}
	return headers, nil
}

type claims map[string]json.RawMessage

func (m *Minter) claims(issuer, audience string) claims {
	now := time.Now()
	all := claims{
		"iss": encode(issuer), "sub": encode(subject),
		// A container's clock may be a little behind.
		"iat": encode(now.Add(-time.Minute).Unix()), "exp": encode(now.Add(lifetime).Unix()),
	}
	if audience != "" {
		all["aud"] = encode(audience)
	}
	maps.Copy(all, m.token.Claims)
	maps.DeleteFunc(all, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return all
}

func sign(key jose.SigningKey, payload claims) (string, error) {
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", fmt.Errorf("signing a token with %s: %w", key.Algorithm, err)
	}
	signed, err := signer.Sign(encode(payload))
	if err != nil {
		return "", fmt.Errorf("signing a token with %s: %w", key.Algorithm, err)
	}
	return signed.CompactSerialize()
}

func (m *Minter) carriers(token string) []http.Header {
	name := m.token.Header
	switch {
	case m.token.Cookie != "":
		return []http.Header{{name: {m.token.Cookie + "=" + token}}}
	case name == "Authorization":
		return []http.Header{{name: {"Bearer " + token}}}
	}
	// A header of the app's own follows no convention.
	return []http.Header{{name: {token}}, {name: {"Bearer " + token}}}
}

// encode is only given values that always have a JSON form.
func encode[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

func distinct(texts []string) []string {
	var kept []string
	for _, text := range texts {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}
