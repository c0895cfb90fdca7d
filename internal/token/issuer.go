package token

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/wiring"
)

// setting is a property of the app that leads to the mock issuer.
type setting struct {
	key, path string
	// kept is the value of a property that the app gets unchanged.
	kept string
}

// issuerSettings is empty for a config that cannot be read, which starting the app will report.
func issuerSettings(file *harness.File) []setting {
	var settings []setting
	for _, address := range wiring.IssuerAddresses(file) {
		s := setting{key: address.Key, path: pathOf(address.Value)}
		if !address.Redirected {
			s.kept = address.Value
		}
		settings = append(settings, s)
	}
	return settings
}

func pathOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Path
}

// value is the setting as the app has it.
func (s setting) value(issuerURL string) string {
	if s.kept != "" {
		return s.kept
	}
	return issuerURL + s.path
}

var (
	issuerKey        = regexp.MustCompile(`(?i)issuer|\biss\b|domain`)
	tokenKey         = regexp.MustCompile(`(?i)token[-_.]?(uri|url|endpoint)$`)
	introspectionKey = regexp.MustCompile(`(?i)introspect`)
)

// issuers lists what the app may expect as iss.
func (m *Minter) issuers(issuerURL, configured string) []string {
	issuers := []string{configured}
	for _, s := range m.settings {
		if issuerKey.MatchString(s.key) {
			issuers = append(issuers, s.value(issuerURL))
		} else if realm, _, ok := strings.Cut(s.value(issuerURL), keycloakEndpoints); ok {
			issuers = append(issuers, realm)
		}
	}
	return distinct(append(issuers, issuerURL, subject))
}

const keycloakEndpoints = "/protocol/openid-connect"

// Answers are what the mock must serve at that URL if it is the issuer. They are empty for any other
// mock, and for a nil Minter. The harness file's own answers are meant to win over them.
func (m *Minter) Answers(mock, url string) map[string]harness.Answer {
	if m == nil || m.token.Issuer == "" || mock != m.token.Issuer {
		return nil
	}
	// Code may look for the keys at any path.
	answers := map[string]harness.Answer{
		"/**":             jsonAnswer(m.keys.publicSet()),
		"/public-key.pem": {Status: http.StatusOK, Headers: http.Header{"Content-Type": {"text/plain"}}, Body: m.keys.publicPEM()},
	}
	issuers := []string{url}
	for _, s := range m.settings {
		issuers = append(issuers, s.value(url))
	}
	// An issuer that is written in code is known only from the claims.
	var given string
	if json.Unmarshal(m.token.Claims["iss"], &given) == nil && strings.Contains(given, "://") {
		issuers = append(issuers, given)
	}
	claims := m.claims(m.issuers(url, "")[0], "")
	access, _ := sign(m.keys.signing(m.token.Algorithm), claims) // The keys are made to fit each algorithm.
	granted := jsonAnswer(grant{AccessToken: access, TokenType: "Bearer", ExpiresIn: int(lifetime.Seconds())})
	claims["active"] = encode(true)
	introspected := jsonAnswer(claims)

	for _, issuer := range issuers {
		base := strings.TrimSuffix(pathOf(issuer), "/")
		document := jsonAnswer(newDiscovery(issuer, url))
		for _, name := range []string{"/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"} {
			answers[base+name], answers[name+base] = document, document
		}
		for _, path := range []string{"/token", "/oauth/token", "/oauth2/token", keycloakEndpoints + "/token"} {
			answers[base+path] = granted
		}
	}
	answers["/introspect"], answers["/userinfo"] = introspected, introspected
	for _, s := range m.settings {
		switch {
		case s.path == "":
		case introspectionKey.MatchString(s.key):
			answers[s.path] = introspected
		case tokenKey.MatchString(s.key):
			answers[s.path] = granted
		}
	}
	return answers
}

func jsonAnswer[T any](body T) harness.Answer {
	return harness.Answer{Status: http.StatusOK, Headers: http.Header{"Content-Type": {"application/json"}}, Body: string(encode(body))}
}

type grant struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
}

// discovery has what Spring reads from an OpenID provider, as a resource server or as a client.
type discovery struct {
	Issuer        string   `json:"issuer"`
	Keys          string   `json:"jwks_uri"`
	Authorization string   `json:"authorization_endpoint"`
	Token         string   `json:"token_endpoint"`
	Introspection string   `json:"introspection_endpoint"`
	UserInfo      string   `json:"userinfo_endpoint"`
	ResponseTypes []string `json:"response_types_supported"`
	GrantTypes    []string `json:"grant_types_supported"`
	SubjectTypes  []string `json:"subject_types_supported"`
	Algorithms    []string `json:"id_token_signing_alg_values_supported"`
}

func newDiscovery(issuer, url string) discovery {
	return discovery{
		Issuer: issuer, Keys: url + "/jwks", Authorization: url + "/authorize", Token: url + "/token",
		Introspection: url + "/introspect", UserInfo: url + "/userinfo",
		ResponseTypes: []string{"code"}, GrantTypes: []string{"authorization_code", "client_credentials", "refresh_token"},
		SubjectTypes: []string{"public"}, Algorithms: []string{"RS256"},
	}
}
