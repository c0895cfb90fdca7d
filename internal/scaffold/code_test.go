package scaffold

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/testenv"
)

// project has a pom.xml that names the dependencies, a config and one source.
func project(t *testing.T, dependencies, config, source string) Options {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"pom.xml": dependencies, resources + "/application.yml": config, "src/main/java/App.java": source} {
		testenv.Check(t, create(filepath.Join(dir, name), []byte(text)))
	}
	return Options{Dir: dir}
}

func TestAServicesClientsGetMocks(t *testing.T) {
	file, _, err := Temporary(project(t, "resilience4j-spring-boot3 zipkin-reporter-brave", "stock.url: http://localhost:8082", `
		@FeignClient(name = "stock", url = "${stock.url}") interface Stock {}
		@FeignClient("PRICES") interface Prices {}
		class Payments { RestClient client = RestClient.create("https://pay.example.com/v1"); }
		// RestClient.create("http://retired.example.com")
		class Docs { String license = "https://licences.example.com/mit"; }`))
	testenv.Check(t, err)
	if !file.IsService {
		t.Error("it is taken for a gateway")
	}
	for url, want := range map[string]bool{
		"http://localhost:8082": true, "lb://PRICES": true, "https://pay.example.com": true, "http://localhost:9411": true,
		"http://retired.example.com": false, "https://licences.example.com": false,
	} {
		if _, got := file.StandsFor(url); got != want {
			t.Errorf("a mock stands in for %s: %v, want %v", url, got, want)
		}
	}
	if exists(file.Path) {
		t.Error("a temporary harness file was written")
	}
}

func TestBothSpellingsOfLoopbackGetOneMock(t *testing.T) {
	file, _, err := Temporary(project(t, "spring-cloud-starter-gateway",
		"spring.cloud.gateway.routes: [{id: orders, uri: 'http://127.0.0.1:8083'}]\ndocs.url: http://localhost:8083/api", ""))
	testenv.Check(t, err)
	if name, _ := file.StandsFor("http://localhost:8083"); name != "orders" || len(file.Mocks) != 1 {
		t.Errorf("the mocks are %+v", file.Mocks)
	}
}

func TestTheTokenHasWhatTheCodeAsksFor(t *testing.T) {
	const issuer = "spring.security.oauth2.resourceserver.jwt.jwk-set-uri: http://localhost:7080/certs"
	for _, test := range []struct{ config, source, secret, claims string }{
		{issuer, `x.hasAuthority("SCOPE_orders")`, "", `{"scope":"orders"}`},
		{issuer, `x.hasRole("CARDS"); Jwt j; j.getClaims().get("realm_access"); "ROLE_" + role`, "", `{"realm_access":{"roles":["CARDS"]}}`},
		{"app.jwt.secret: abc", `import io.jsonwebtoken.Claims; Long.parseLong(claims.getSubject()); claims.get("tenantId", Long.class);`,
			"app.jwt.secret", `{"sub":"1","tenantId":1}`},
	} {
		file, _, err := Temporary(project(t, "spring-cloud-starter-gateway", test.config, test.source))
		testenv.Check(t, err)
		if file.Token == nil {
			t.Fatalf("%s: there is no token", test.source)
		}
		claims := string(testenv.Must(json.Marshal(file.Token.Claims))(t))
		if file.Token.SecretProperty != test.secret || (file.Token.Issuer == "") == (test.secret == "") || claims != test.claims {
			t.Errorf("%s: got %+v with %s", test.source, file.Token, claims)
		}
	}
}

func TestAPlaceholderWithNoValueIsReportedAtOnce(t *testing.T) {
	_, result, err := Temporary(project(t, "spring-cloud-starter-gateway", "shop:\n  region: ${REGION}\n  size: ${SIZE:3}", `@Value("${shop.owner}") String owner;`))
	testenv.Check(t, err)
	for text, want := range map[string]bool{"application.yml:2: ${REGION} has no value": true, "App.java: ${shop.owner} has no value": true, "SIZE": false} {
		if got := slices.ContainsFunc(result.ToDo, func(line string) bool { return strings.Contains(line, text) }); got != want {
			t.Errorf("%q is among %q: %v, want %v", text, result.ToDo, got, want)
		}
	}
}
