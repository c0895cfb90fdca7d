package scaffold

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const (
	resourceServer = "spring.security.oauth2.resourceserver"
	loginProviders = "spring.security.oauth2.client.provider"
)

var (
	// issuerPaths has the settings by which Spring checks a token, and where the mock issuer serves each.
	issuerPaths = map[string]string{
		resourceServer + ".jwt.issuer-uri": "", resourceServer + ".jwt.jwk-set-uri": "/jwks",
		resourceServer + ".jwt.public-key-location": "/public-key.pem", resourceServer + ".opaquetoken.introspection-uri": "/introspect",
	}
	// secretCode checks a token with a shared secret, and keyCode with an issuer's keys.
	secretCode = []string{"jsonwebtoken", "HMAC256", "HMAC384", "HMAC512", "withSecretKey", "MACVerifier", "HmacKey"}
	keyCode    = []string{"withJwkSetUri", "IssuerLocation", "JwkProvider", "JWKSource", "RemoteJWKSet", "IssuerAuthenticationManagerResolver", "IssuerReactiveAuthenticationManagerResolver"}
	issuerKey  = regexp.MustCompile(`(?i)jwk|issuer`)
	keySetURL  = regexp.MustCompile(`(?i)jwk|/certs|/keys`)
)

// addToken sets up whichever way of signing the app would accept.
func (d *draft) addToken() {
	token := &harness.Token{}
	configured := slices.ContainsFunc(d.config.Under(resourceServer), func(p springconfig.Property) bool {
		_, known := issuerPath(resourceServer + "." + p.Key)
		return known
	})
	switch secret := d.secretProperty(); {
	case secret != "" && (!configured || d.code.mentions("withSecretKey")):
		d.useSecret(token, secret)
	case configured || d.code.mentions(keyCode...):
		d.useIssuer(token)
	case d.code.mentions(secretCode...):
		d.toDo("The %s checks tokens with a key that is in none of its properties (%s). Give that secret a name under %[1]s.properties, "+
			"and the name as token.secret-property.", d.Key(), d.code.with(secretCode...)[0].file)
		return
	default:
		return
	}
	token.Claims, token.Cookie = d.guessClaims(token.Claims), d.tokenCookie()
	d.Token = token
}

func issuerPath(key string) (string, bool) {
	for known, path := range issuerPaths {
		if springconfig.SameKey(known, key) {
			return path, true
		}
	}
	return "", false
}

func (d *draft) useIssuer(token *harness.Token) {
	mock := harness.Mock{Properties: map[string]string{}}
	var urls []string
	for _, property := range d.config.Under("") {
		path, isSprings := issuerPath(property.Key)
		switch isOwn := issuerKey.MatchString(property.Key) && !strings.HasPrefix(property.Key, loginProviders); {
		case isSprings && (!property.Known || !webURL.MatchString(property.Value) || path == "/public-key.pem"):
			mock.Properties[property.Key] = "{url}" + path
		case isOwn && unsetIn(property.Setting) != "":
			mock.Properties[property.Key] = "{url}"
		case isSprings || isOwn && webURL.MatchString(property.Value):
			urls = append(urls, property.Value)
			if _, routed := d.StandsFor(property.Value); routed && !isSprings && keySetURL.MatchString(property.Value) {
				// The address stays with the upstream that has it, and only this setting leaves.
				mock.Properties[property.Key] = "{url}/jwks"
			}
		}
	}
	for _, match := range d.code.with(keyCode...).find(literalURL) {
		if url := strings.Trim(match[0], `"`); d.mayCall(url) {
			urls = append(urls, match[1])
			if !keySetURL.MatchString(url) && token.Claims == nil {
				token.Claims = claims{"iss": encode(url)}
			}
		}
	}
	mock.Addresses = d.unclaimed(urls)
	token.Issuer = d.addMock("token-issuer", "It publishes the keys that sign the run's tokens.", mock)
	d.found("mock %s stands in for the issuer of tokens, and every request carries one of its tokens", token.Issuer)
}

func (d *draft) mayCall(url string) bool { return slices.Contains(d.literalURLs(), url) }

var (
	secretKey = regexp.MustCompile(`(?i)(secret|key)([._-]?(key|base64|value|string))?$`)
	tokenKey  = regexp.MustCompile(`(?i)jwt|jws|token|sign|auth`)
	otherKey  = regexp.MustCompile(`(?i)refresh|public|private|client[._-]?secret|api[._-]?key|header|^spring\.security\.oauth2\.client`)
)

// secretProperty is the likeliest to hold the app's HMAC key: one that its token code reads, or else
// one that is named for tokens.
func (d *draft) secretProperty() string {
	checking := d.code.with(secretCode...)
	if len(checking) == 0 && !d.uses("jjwt", "jjwt-api", "java-jwt") {
		return ""
	}
	var keys []string
	for _, u := range checking {
		for _, match := range u.placeholders() {
			keys = append(keys, match[1])
		}
	}
	for _, property := range d.config.Under("") {
		if tokenKey.MatchString(property.Key) {
			keys = append(keys, property.Key)
		}
	}
	for _, key := range keys {
		if secretKey.MatchString(key) && !otherKey.MatchString(key) {
			return key
		}
	}
	return ""
}

// madeUpSecret is long enough for HS512, whether an app takes it as it is or as base64.
var madeUpSecret = base64.StdEncoding.EncodeToString([]byte("A secret for test runs only, which guards nothing anywhere else..."))

func (d *draft) useSecret(token *harness.Token, key string) {
	token.SecretProperty = key
	d.found("every request carries a token that is signed with the secret in %s", key)
	// A default in @Value is no property, so the run could not read it.
	if secret, _ := d.config.Lookup(key); !secret.Known || secret.Value == "" {
		d.Gateway.Properties[key] = madeUpSecret
		d.found("%s has no value in the config, so it gets a made-up one", key)
	}
}

var cookieName = regexp.MustCompile(`(?:[cC]ookies(?:\(\))?\s*\.getFirst\(|getCookie\(\s*\w+\s*,)\s*("[\w.-]+"|[\w.]+)\s*\)`)

// tokenCookie is empty unless the app's token code reads a cookie, and no code the usual header.
func (d *draft) tokenCookie() string {
	sources := d.code.sources()
	if sources.mentions(`"Authorization"`, "AUTHORIZATION") {
		return ""
	}
	for _, match := range sources.with("Jwt", "JWT").find(cookieName) {
		return d.resolve(sources.stringOf(match[1]))
	}
	return ""
}

// providerAnswers have what Spring reads from an OpenID provider as it starts, and a token for its own calls.
var providerAnswers = map[string]harness.Answer{
	"/.well-known/openid-configuration": {
		Status: http.StatusOK,
		Body:   `{"issuer": "{url}", "authorization_endpoint": "{url}/authorize", "token_endpoint": "{url}/token", "jwks_uri": "{url}/jwks", "subject_types_supported": ["public"]}`,
	},
	"/token": {Status: http.StatusOK, Body: `{"access_token": "breakertest", "token_type": "Bearer", "expires_in": 86400}`},
}

func (d *draft) addLoginProviders() {
	for _, provider := range d.config.Names(loginProviders) {
		properties := map[string]string{}
		for name, value := range map[string]string{".issuer-uri": "{url}", ".token-uri": "{url}/token"} {
			if key := springconfig.Child(loginProviders, provider) + name; d.value(key) != "" {
				properties[key] = value
			}
		}
		if len(properties) > 0 {
			name := d.addMock(provider, "It lets the app start and fetch tokens of its own. Nobody can log in through it.", harness.Mock{Properties: properties, Answers: providerAnswers})
			d.found("mock %s stands in for the OpenID provider", name)
		}
	}
}
