package scaffold

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/wiring"
)

func initProject(t *testing.T, config string) (Result, *harness.File, error) {
	t.Helper()
	dir := t.TempDir()
	if err := create(filepath.Join(dir, resources, "application.yml"), []byte(config)); err != nil {
		t.Fatal(err)
	}
	result, err := Init(Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	file, err := harness.Load(filepath.Join(dir, harness.DefaultPath))
	return result, file, err
}

func TestEveryKindOfUpstreamEndsAtAMock(t *testing.T) {
	_, file, err := initProject(t, `spring.cloud.gateway.routes:
  - {id: a, uri: 'lb://users'}
  - {id: b, uri: 'http://orders.internal:8080'}
  - {id: 'null', uri: 'http://localhost:8081'}
  - {id: d, uri: '${BILLING_URL:https://billing.example}'}
  - {id: e, uri: '${STOCK_URL}/stock'}
  - {id: f, uri: 'http://${MAIL_HOST}:2525'}
  - {id: g, uri: 'lb://${SEARCH}'}
  - {id: 한글, uri: 'ws://[::1]:9000'}
`)
	if err != nil {
		t.Fatal(err)
	}
	config, err := wiring.Config(file, harness.Gateway, wiring.Change{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, route := range config.Routes {
		name, _ := file.StandsFor(route.URI.Value)
		got = append(got, name)
	}
	if want := []string{"users", "orders", "null", "billing", "stock", "mail", "search", "port-9000"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherContactsGetStandInsAndNoSecretIsCopied(t *testing.T) {
	result, file, err := initProject(t, `
spring.data.redis: {url: 'redis://me:hunter2@redis.example', password: hunter2}
spring.security.oauth2:
  resourceserver.jwt.issuer-uri: https://login.example/realm
  client.provider.sso.issuer-uri: https://login.example/realm
spring.datasource.url: jdbc:h2:mem:x
management.zipkin.tracing.endpoint: http://zipkin.example/spans
shop.audit-url: https://me:hunter2@audit.example
`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := file.MockNames(), []string{"audit", "sso", "telemetry", "token-issuer"}; !reflect.DeepEqual(got, want) {
		t.Errorf("the mocks are %q, want %q", got, want)
	}
	want := map[string]string{
		"spring.data.redis.host": "{host}", "spring.data.redis.port": "{port}", "spring.data.redis.url": "redis://{host}:{port}", "spring.data.redis.password": "",
	}
	if got := file.Services["redis"].Properties; len(file.Services) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("the services are %+v", file.Services)
	}
	if file.Token == nil || file.Token.Issuer != "token-issuer" {
		t.Errorf("the token is %+v", file.Token)
	}
	text, _ := os.ReadFile(file.Path)
	said := strings.Join(append(append(result.Found, result.Notes...), result.ToDo...), "\n")
	if strings.Contains(said+string(text), "hunter2") {
		t.Errorf("init said:\n%s\nand wrote:\n%s", said, text)
	}
}

func TestADatabaseMustBeDecidedBeforeAnyRun(t *testing.T) {
	_, _, err := initProject(t, "spring.r2dbc.url: r2dbc:postgresql://db.example/shop")
	if err == nil || !strings.Contains(err.Error(), "services.database needs an image, a command, or real: true") {
		t.Errorf("got %v", err)
	}
}

func TestProjectTextReadsBackUnchanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), harness.DefaultPath)
	pieces := rapid.SampledFrom([]string{"a", "B", "--", " ", ":", "#", "*", "@", "/", ".", "$", "${B}", "{", "]", ",", `"`, `\`, "\n", "null", "~", "é"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "text"), "")
		if err := os.WriteFile(path, []byte("gateway:\n  image: g\n  properties:\n    a: "+yamlText(text)+"\n    b: "+yamlList([]string{text})), 0o644); err != nil {
			t.Fatal(err)
		}
		file, err := harness.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if want := map[string]string{"a": text, "b[0]": text}; !reflect.DeepEqual(file.Gateway.Properties, want) {
			t.Fatalf("got %q", file.Gateway.Properties)
		}
	})
}
