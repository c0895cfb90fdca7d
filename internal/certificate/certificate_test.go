package certificate_test

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/breakertest/breakertest/internal/certificate"
	"github.com/breakertest/breakertest/internal/testenv"
)

func TestACertificateIsItsOwnAnchorForItsHostsAlone(t *testing.T) {
	certPEM, keyPEM, err := certificate.For([]string{"api.example.com.", "*.example.org", "my_service", "127.0.0.1", "[::1]"})
	testenv.Check(t, err)
	pair, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	testenv.Check(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	for host, want := range map[string]bool{
		"api.example.com": true, "a.example.org": true, "my_service": true, "127.0.0.1": true, "::1": true,
		"example.com": false, "127.0.0.2": false,
	} {
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots}); (err == nil) != want {
			t.Errorf("%s: want valid to be %t, got %v", host, want, err)
		}
	}
	if pair.Leaf.IsCA {
		t.Error("it could vouch for other certificates")
	}
	if _, otherKey, err := certificate.For([]string{"api.example.com"}); err != nil || otherKey == keyPEM {
		t.Errorf("a second certificate has the same key, or failed: %v", err)
	}
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, hosts := range [][]string{nil, {""}, {"example.com:443"}, {"https://example.com"}, {"a", "bücher.example"}} {
		if _, _, err := certificate.For(hosts); err == nil {
			t.Errorf("%q got a certificate", hosts)
		}
	}
}
