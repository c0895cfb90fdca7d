package token

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

// keys are the mock issuer's private keys: one for RSA, which comes first, and one for each curve.
type keys []jose.JSONWebKey

func newKeys() (keys, error) {
	const bits = 2048
	private, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	// An id that is new with each run makes an app that outlives a run fetch the keys again.
	run := rand.Text()
	all := keys{{Key: private, KeyID: run, Use: "sig"}}
	for algorithm, curve := range map[string]elliptic.Curve{"ES256": elliptic.P256(), "ES384": elliptic.P384(), "ES512": elliptic.P521()} {
		private, err := ecdsa.GenerateKey(curve, rand.Reader)
		if err != nil {
			return nil, err
		}
		all = append(all, jose.JSONWebKey{Key: private, KeyID: run + "-" + algorithm, Use: "sig", Algorithm: algorithm})
	}
	return all, nil
}

// signing picks the key for an algorithm. RS256, which is Spring's default, serves for an empty one.
func (k keys) signing(algorithm string) jose.SigningKey {
	if i := slices.IndexFunc(k, func(key jose.JSONWebKey) bool { return key.Algorithm == algorithm }); i > 0 {
		return jose.SigningKey{Algorithm: jose.SignatureAlgorithm(algorithm), Key: k[i]}
	}
	if !strings.HasPrefix(algorithm, "RS") && !strings.HasPrefix(algorithm, "PS") {
		algorithm = string(jose.RS256)
	}
	return jose.SigningKey{Algorithm: jose.SignatureAlgorithm(algorithm), Key: k[0]}
}

func (k keys) publicSet() jose.JSONWebKeySet {
	var set jose.JSONWebKeySet
	for _, key := range k {
		set.Keys = append(set.Keys, key.Public())
	}
	return set
}

// publicPEM is the RSA key as public-key-location wants it.
func (k keys) publicPEM() string {
	der, _ := x509.MarshalPKIXPublicKey(k[0].Public().Key) // It fails only for other types of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}
