package harness

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"
)

// Token says how the harness signs the JWT that goes with every request. Exactly one of Issuer and
// SecretProperty is set.
type Token struct {
	// Issuer is the mock that publishes the signing keys.
	Issuer string
	// SecretProperty is the app's property whose value is the HMAC key.
	SecretProperty string
	// Claims win over the default ones, and null removes one.
	Claims map[string]json.RawMessage
	// Header carries the token. It is Cookie if Cookie, the name of one, is set.
	Header, Cookie string
	// Algorithm and SecretEncoding are empty if the harness is to find them out.
	Algorithm, SecretEncoding string
}

var (
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	issuerAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"}
	secretEncodings  = []string{"raw", "base64", "base64url", "hex"}
)

// token is read last, since it refers to the file's mocks and headers.
func (r *reader) token(v value, file *File) *Token {
	token := &Token{Claims: map[string]json.RawMessage{}}
	var issuer, algorithm, encoding value
	r.block(v, fields{
		"issuer":          func(v value) { token.Issuer, issuer = r.text(v), v },
		"secret-property": func(v value) { token.SecretProperty = r.text(v) },
		"algorithm":       func(v value) { algorithm = v },
		"secret-encoding": func(v value) { token.SecretEncoding, encoding = r.oneOf(v, secretEncodings), v },
		"header":          func(v value) { token.Header = http.CanonicalHeaderKey(r.fieldName(v)) },
		"cookie":          func(v value) { token.Cookie = r.fieldName(v) },
		"claims": func(v value) {
			r.entries(v, func(name string, entry value) { token.Claims[name] = r.json(entry, 0) })
		},
	})
	_, isMock := file.Mocks[token.Issuer]
	algorithms := issuerAlgorithms
	switch {
	case (token.Issuer == "") == (token.SecretProperty == ""):
		r.fail(v, "token needs exactly one of issuer, which names a mock, and secret-property, which names a property of the %s", file.Key())
	case token.Issuer == "":
		algorithms = secretAlgorithms
	case !isMock:
		r.fail(issuer, "token.issuer must name a mock; add %s under mocks", token.Issuer)
	case token.SecretEncoding != "":
		r.fail(encoding, "%s goes only with secret-property; remove it", encoding.key)
	}
	if algorithm.Node != nil {
		token.Algorithm = r.oneOf(algorithm, algorithms)
	}
	switch {
	case token.Cookie != "" && token.Header != "":
		r.fail(v, "token has both a header and a cookie; keep one")
	case token.Cookie != "":
		token.Header = "Cookie"
	case token.Header == "":
		token.Header = "Authorization"
	}
	if len(file.Headers[token.Header]) > 0 {
		r.fail(v, "token goes in the %s header, which headers sets too; keep one", token.Header)
	}
	return token
}

func (r *reader) oneOf(v value, choices []string) string {
	text := r.text(v)
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	if i < 0 {
		r.fail(v, "%s must be one of %s", v.key, strings.Join(choices, ", "))
		return ""
	}
	return choices[i]
}

func (r *reader) fieldName(v value) string {
	name := r.text(v)
	if !httpguts.ValidHeaderFieldName(name) {
		r.fail(v, "%s must be a name alone, such as X-Auth-Token", v.key)
	}
	return name
}

// json keeps YAML's types: 7 is a number, and "7" is text.
func (r *reader) json(v value, depth int) json.RawMessage {
	const maxDepth = 20
	var members [][]byte
	switch node := v.resolve(); {
	case depth > maxDepth:
		r.fail(v, "a claim is nested more than %d deep; does an alias contain itself?", maxDepth)
		return nil
	case node.Kind == yaml.MappingNode:
		r.entries(v, func(name string, entry value) {
			members = append(members, slices.Concat(jsonText(name), []byte(":"), r.json(entry, depth+1)))
		})
		return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
	case node.Kind == yaml.SequenceNode:
		r.items(v, func(item value) { members = append(members, r.json(item, depth+1)) })
		return slices.Concat([]byte("["), bytes.Join(members, []byte(",")), []byte("]"))
	case node.Tag == "!!null":
		return []byte("null")
	case node.Tag == "!!bool", node.Tag == "!!int", node.Tag == "!!float":
		literal := []byte(strings.ToLower(r.text(v)))
		if !json.Valid(literal) {
			r.fail(v, "%s is no number that JSON has; write it in plain digits, or in quotes if it is text", v.key)
		}
		return literal
	}
	return jsonText(r.secret(v))
}

func jsonText(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}
