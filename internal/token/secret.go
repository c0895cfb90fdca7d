package token

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

// secretKeys lists the keys that an app may make of its secret, those that every library takes first.
func (m *Minter) secretKeys(property func(key string) (string, error)) ([]jose.SigningKey, error) {
	name := m.token.SecretProperty
	secret, err := property(name)
	if err != nil {
		return nil, fmt.Errorf("%s: token.secret-property names %s, which could not be read from the %s: %w", m.file.Path, name, m.file.Key(), err)
	}
	if secret == "" {
		return nil, fmt.Errorf("%s: token.secret-property names %s, which has no value in the %s; correct the name, or set it under %[3]s.properties", m.file.Path, name, m.file.Key())
	}
	keys := readings(secret, m.token.SecretEncoding)
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s: the value of %s is not %s; correct token.secret-encoding, or remove it", m.file.Path, name, m.token.SecretEncoding)
	}
	var strong, weak []jose.SigningKey
	for _, size := range []int{256, 512, 384} {
		algorithm := jose.SignatureAlgorithm(fmt.Sprint("HS", size))
		if m.token.Algorithm != "" && m.token.Algorithm != string(algorithm) {
			continue
		}
		for _, key := range keys {
			if missing := size/8 - len(key); missing > 0 {
				// java-jwt and jjwt 0.9 take a key that go-jose finds too short. HMAC itself pads with zeros.
				weak = append(weak, jose.SigningKey{Algorithm: algorithm, Key: append([]byte(key), make([]byte, missing)...)})
			} else {
				strong = append(strong, jose.SigningKey{Algorithm: algorithm, Key: []byte(key)})
			}
		}
	}
	return slices.Concat(strong, weak), nil
}

var notBase64 = regexp.MustCompile(`[^A-Za-z0-9+/]`)

// readings are the different byte strings that a secret may stand for.
func readings(secret, encoding string) []string {
	// jjwt 0.9 takes any text as base64: it skips other characters, and drops an incomplete last group.
	lenient := notBase64.ReplaceAllString(secret, "")
	if !strings.HasSuffix(secret, "=") {
		lenient = lenient[:len(lenient)/4*4]
	}
	var keys []string
	for _, reading := range []struct{ encoding, key string }{
		{"raw", secret},
		{"base64", fromBase64(base64.RawStdEncoding, secret)},
		{"base64url", fromBase64(base64.RawURLEncoding, secret)},
		{"hex", whole(hex.DecodeString(secret))},
		{"base64", fromBase64(base64.RawStdEncoding, lenient)},
		// Some apps encode their secret, and then never decode it.
		{"", base64.StdEncoding.EncodeToString([]byte(secret))},
	} {
		if encoding == "" || encoding == reading.encoding {
			keys = append(keys, reading.key)
		}
	}
	return distinct(keys)
}

// fromBase64 ignores a last character that fills no byte, as jjwt does.
func fromBase64(encoding *base64.Encoding, text string) string {
	text = strings.TrimRight(text, "=")
	if len(text)%4 == 1 {
		text = text[:len(text)-1]
	}
	return whole(encoding.DecodeString(text))
}

func whole(decoded []byte, err error) string {
	if err != nil {
		return ""
	}
	return string(decoded)
}
