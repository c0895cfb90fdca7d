// Package certificate makes the certificates with which mocks stand in for https addresses.
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"
)

const (
	// clockSkew allows for a container engine in a virtual machine whose clock is behind.
	clockSkew = 24 * time.Hour
	lifetime  = 365 * 24 * time.Hour
)

var hostName = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*\.?$`)

// For returns a fresh self-signed certificate for host names and IP addresses, with its PKCS #8 key.
// A client trusts it by taking it as a trust anchor. It is no authority, so it vouches for no other.
func For(hosts []string) (certPEM, keyPEM string, err error) {
	template, err := describe(hosts)
	if err != nil {
		return "", "", err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", "", err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return "", "", err
	}
	return encode("CERTIFICATE", certDER), encode("PRIVATE KEY", keyDER), nil
}

func describe(hosts []string) (*x509.Certificate, error) {
	if len(hosts) == 0 {
		return nil, errors.New("a certificate needs at least one host")
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "breakertest mock"},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
		switch {
		case err == nil:
			template.IPAddresses = append(template.IPAddresses, ip.AsSlice())
		case hostName.MatchString(host):
			template.DNSNames = append(template.DNSNames, strings.TrimSuffix(host, "."))
		default:
			return nil, fmt.Errorf("a certificate cannot name %q; give an ASCII host name or an IP address, with no scheme or port", host)
		}
	}
	return template, nil
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
