package secretname

import "testing"

func TestNames(t *testing.T) {
	for _, test := range []struct {
		is, mayBe bool
		names     []string
	}{
		{true, true, []string{
			"Authorization", "Set-Cookie", "DB_PASSWORD", "db.passwd", "keyPassphrase", "MYSQL_PWD", "client-secret", "X-Auth-Token",
			"credential", "aws.credentials", "X-Api-Key", "apiKey", "ACCESS_KEY", "private.key", "secretKey", "service-key",
			"signing-key", "Ocp-Apim-Subscription-Key", "JSESSIONID", "host.password",
		}},
		{false, true, []string{"DB_PASS", "JWT_KEY", "jwt.key.value", "SECRET_VALUE", "requestedTokens", "@db.passwd@", "Idempotency-Key"}},
		{false, false, []string{"token-uri", "TOKEN_SERVICE_URL", "SECRET_HOST", "KEYCLOAK_REALM", "PASSENGERS", "SESSION_IDLE_TIMEOUT", "COOKIE_MAX_AGE"}},
	} {
		for _, name := range test.names {
			if Is(name) != test.is || MayBe(name) != test.mayBe {
				t.Errorf("%s: Is %v and MayBe %v, want %v and %v", name, Is(name), MayBe(name), test.is, test.mayBe)
			}
			if test.is && !MayOccurIn("a "+name+": b") {
				t.Errorf("the quick check misses %s", name)
			}
		}
	}
}
