package token

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/tidwall/gjson"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/testenv"
)

const issuerURL = "http://127.0.0.1:9"

func minter(t *testing.T, block string) *Minter {
	t.Helper()
	text := "gateway: {image: g}\nmocks: [issuer, other]\ntoken: " + block
	return testenv.Must(New(testenv.Must(harness.Parse(filepath.Join(t.TempDir(), harness.DefaultPath), []byte(text)))(t)))(t)
}

func properties(values map[string]string) func(string) (string, error) {
	return func(key string) (string, error) { return values[key], nil }
}

// verified gives the claims of a bearer token, if the key signed it with the algorithm.
func verified[Key any](header http.Header, algorithm jose.SignatureAlgorithm, key Key) (gjson.Result, bool) {
	signed, err := jose.ParseSignedCompact(strings.TrimPrefix(header.Get("Authorization"), "Bearer "), []jose.SignatureAlgorithm{algorithm})
	if err != nil {
		return gjson.Result{}, false
	}
	payload, err := signed.Verify(key)
	return gjson.ParseBytes(payload), err == nil
}

func TestTheIssuerPublishesTheKeyThatSigns(t *testing.T) {
	for _, algorithm := range []jose.SignatureAlgorithm{jose.RS256, jose.PS512, jose.ES256, jose.ES512} {
		m := minter(t, "{issuer: issuer, claims: {roles: [A], tenant: 7, sub: null}}")
		candidates := testenv.Must(m.Candidates(issuerURL, properties(map[string]string{
			jwtPrefix + "issuer-uri": "https://login.example/realm", jwtPrefix + "audiences[0]": "shop", jwtPrefix + "jws-algorithms": string(algorithm) + ",RS384",
		})))(t)
		var published jose.JSONWebKeySet
		body := m.Answers("issuer", issuerURL)["/**"].Body
		testenv.Check(t, json.Unmarshal([]byte(body), &published))
		if gjson.Get(body, "keys.#.d").String() != "[]" {
			t.Fatalf("a private key is published: %s", body)
		}
		claims, ok := verified(candidates[0], algorithm, published)
		got := claims.Get("[iss,aud,roles,tenant,sub]").Raw
		if want := `["https://login.example/realm","shop",["A"],7]`; !ok || got != want {
			t.Errorf("%s: verified %v, with %s; want %s", algorithm, ok, got, want)
		}
	}
}

func TestOnlyTheIssuerHasADiscoveryDocument(t *testing.T) {
	m := minter(t, "{issuer: issuer, claims: {iss: 'https://login.example/realm'}}")
	document := m.Answers("issuer", issuerURL)["/realm/.well-known/openid-configuration"].Body
	if got, want := gjson.Get(document, "[issuer,jwks_uri]").Raw, `["https://login.example/realm","`+issuerURL+`/jwks"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if answers := m.Answers("other", issuerURL); answers != nil {
		t.Errorf("another mock answers %v", answers)
	}
}

func TestSomeCandidateFitsEachReadingOfASecret(t *testing.T) {
	key := []byte(strings.Repeat("\xfb\xffkey", 13))
	for name, test := range map[string]struct {
		secret string
		key    []byte
	}{
		"raw":       {strings.Repeat("plain text ", 6), []byte(strings.Repeat("plain text ", 6))},
		"base64":    {base64.StdEncoding.EncodeToString(key), key},
		"base64url": {base64.RawURLEncoding.EncodeToString(key), key},
		"hex":       {hex.EncodeToString(key), key},
	} {
		for _, block := range []string{"{secret-property: s}", "{secret-property: s, secret-encoding: " + name + "}"} {
			candidates := testenv.Must(minter(t, block).Candidates("", properties(map[string]string{"s": test.secret})))(t)
			for _, algorithm := range []jose.SignatureAlgorithm{jose.HS256, jose.HS384, jose.HS512} {
				if !slices.ContainsFunc(candidates, func(h http.Header) bool { _, ok := verified(h, algorithm, test.key); return ok }) {
					t.Errorf("%s: no %s token has the %s key", block, algorithm, name)
				}
			}
		}
	}
}

func TestASecretThatCannotBeUsedNamesItsProperty(t *testing.T) {
	_, err := minter(t, "{secret-property: app.key}").Candidates("", properties(nil))
	testenv.WantError(t, err, "app.key", "has no value", "gateway.properties")
	_, err = minter(t, "{secret-property: app.key, secret-encoding: hex}").Candidates("", properties(map[string]string{"app.key": "hunter2"}))
	if testenv.WantError(t, err, "app.key is not hex"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the secret is shown: %v", err)
	}
}

func TestATokenGoesWhereTheFileSays(t *testing.T) {
	for block, want := range map[string][2]string{
		"{issuer: issuer}":                  {"Authorization", "Bearer ey"},
		"{issuer: issuer, header: x-auth}":  {"X-Auth", "ey"},
		"{issuer: issuer, cookie: session}": {"Cookie", "session=ey"},
	} {
		if first := testenv.Must(minter(t, block).Candidates(issuerURL, properties(nil)))(t)[0]; !strings.HasPrefix(first.Get(want[0]), want[1]) {
			t.Errorf("%s gives %.40v", block, first)
		}
	}
}
