package harness

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func loadText(t *testing.T, text string) (*File, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile(DefaultPath, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Load(DefaultPath)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestLoadReadsEveryKey(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "s3cret\n")
	t.Setenv("SHOP_KEY", "")
	file, err := Load("testdata/breakertest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	equal(t, file.Gateway, App{
		Jar: filepath.Join(dir, "target/gateway.jar"), Config: []string{filepath.Join(dir, "application.yml")},
		Profiles: []string{"quick"}, SpringCloud: "2025.0.0", Env: map[string]string{"SHOP_KEY": "none"},
		Properties: map[string]string{
			"logging.level.root": "WARN", "shop.regions[0]": "eu", "shop.regions[1]": "us", "shop.self": "http://localhost:${server.port}",
		},
		Routes: []DeclaredRoute{{ID: "written-in-java", URI: "lb://user-service", Properties: map[string]string{
			"id": "written-in-java", "uri": "lb://user-service", "predicates[0]": "Path=/java/**",
		}}},
	})
	equal(t, file.Apps["recommendation-service"].WarmUp, []string{"GET /recommendations/1"})
	equal(t, file.AppNames(), []string{"gateway", "eureka", "recommendation-service"})
	equal(t, file.Mocks["orders"].Addresses, []string{"lb://orders", "http://localhost:8081", "https://orders.example:443"})
	equal(t, file.Mocks["issuer"].Answers, map[string]Answer{
		"/jwks": {Status: 200, Body: "{\"keys\":[]}\n"}, "/users/**": {Status: 404, Body: `{"error":"nobody"}`},
	})
	equal(t, file.Services["redis"].Command, []string{"redis-server", "--bind", "127.0.0.1", "--port", "{port}"})
	equal(t, file.Headers, http.Header{"Authorization": {"Bearer s3cret"}})
	equal(t, file.Secrets, []string{"s3cret"})
	equal(t, file.Features, []string{filepath.Join(dir, "features")})

	for uri, want := range map[string]string{
		"lb://USER-SERVICE": "user-service", "lb:ws://user-service": "user-service", "ws://localhost:8081/x": "orders",
		"https://orders.example": "orders", "http://localhost:4000": "docs", "lb://eureka": "eureka", "http://orders:1": "orders",
		"http://orders.example": "", "http://localhost:8082": "", "forward:/x": "", "http://docs": "", "http://localhost:8081@other.example": "",
	} {
		if got, _ := file.StandsFor(uri); got != want {
			t.Errorf("%s stands for %q, want %q", uri, got, want)
		}
	}
}

func TestSpellingsGiveTheSameFile(t *testing.T) {
	for _, text := range []string{
		"gateway:\n  image: g\n  spring-cloud: x\n  profiles: [a, b]\nmocks: [m]\n",
		"\ufeffgateway:\r\n  image: g\r\n  springCloud: x\r\n  profiles: a, b\r\nmocks:\r\n  m:\r\n",
		"---\ngateway: {image: g, spring_cloud: x, profiles: 'a,b'}\nmocks: m\n---\n",
	} {
		file, err := loadText(t, text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		equal(t, file.Gateway, App{Image: "g", SpringCloud: "x", Profiles: []string{"a", "b"}})
		equal(t, file.Mocks, map[string]Mock{"m": {Addresses: []string{"lb://m"}}})
	}
}

func TestVariablesStayText(t *testing.T) {
	t.Setenv("WORDS", "a b: ${OTHER}")
	t.Setenv("IMAGE", "shop")
	file, err := loadText(t, "gateway:\n  image: ${IMAGE}\n  properties:\n    a: $${WORDS}\nservices:\n  s:\n    command: run ${WORDS} {port}\n")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, file.Services["s"].Command, []string{"run", "a b: ${OTHER}", "{port}"})
	equal(t, file.Gateway.Properties["a"], "${WORDS}")
	equal(t, file.Secrets, []string{"a b: ${OTHER}"})
}

func TestBadFilesNameTheLineAndTheRemedy(t *testing.T) {
	const gateway = "gateway:\n  jar: g.jar\n"
	t.Setenv("TWO_LINES", "top\nsecret")
	for text, want := range map[string]string{
		"":                                       ":1: the file names no gateway",
		"- a":                                    ":1: the file must be a block",
		"gateway:\n\tjar: x":                     ":2: broken YAML: found character that cannot start any token; indent with spaces",
		"gateway:\n":                             ":1: gateway needs exactly one of jar, image and url, and has 0",
		gateway + "  image: g":                   ":1: gateway needs exactly one of jar, image and url, and has 2",
		gateway + "  profile: a":                 `:3: unknown key "profile" in gateway; did you mean "profiles"?`,
		gateway + "zebra: a":                     `:3: unknown key "zebra" in the file; the keys there are apps, features,`,
		gateway + "  jar: h.jar":                 ":3: gateway.jar is already set on line 2",
		gateway + "---\na: b":                    ":3: a harness file holds one YAML document",
		gateway + "  config: nowhere.yml":        `:3: gateway.config names "`,
		gateway + "  warm-up: /a":                ":3: gateway.warm-up must be a method and a path",
		gateway + "  allow-remote: true":         ":3: gateway.allow-remote is only for a gateway that is given by url",
		gateway + "  routes:\n  - id: a":         ":4: gateway.routes[0] needs the id and the uri",
		gateway + "  properties: &a\n    b: *a":  ":4: a property's name is longer",
		gateway + "  properties:\n    a: {url}":  `:4: YAML reads a bare {url} as a block`,
		gateway + "headers:\n  A: ${NEVER_SET}":  ":4: headers.A needs the environment variable NEVER_SET",
		gateway + "headers:\n  A: ${TWO_LINES}":  ":4: the value of headers.A has a line break",
		gateway + "mocks: [a_b]":                 `:3: "a_b" cannot be a name`,
		gateway + "mocks: [gateway]":             `:3: the name "gateway" is reserved`,
		gateway + "mocks:\n  a:\n  A:":           `:5: the name "A" is already that of the mock on line 4`,
		gateway + "services:\n  s:":              ":4: services.s needs an image, a command, or real: true",
		gateway + "services:\n  s: {image: i}":   ":4: services.s needs the port",
		gateway + "services:\n  s: {command: c}": ":4: services.s must pass {port}",

		gateway + "services:\n  s: {command: a | b}":                     ":4: services.s.command is not run by a shell",
		gateway + "mocks:\n  a: {addresses: 'host:80'}":                  ":4: mocks.a.addresses is not an address",
		gateway + "mocks:\n  a:\n  b: {addresses: 'lb://a'}":             `:5: lb://a already belongs to the mock "a" on line 4`,
		gateway + "mocks:\n  a:\n    answers:\n      GET x:\n":           `:6: the path "x" must start with /`,
		gateway + "mocks:\n  a:\n    answers:\n      /{x}:\n      /*:\n": `:7: "/*" matches the same requests as the key on line 6`,

		"gateway:\n  url: localhost:8080":             ":2: gateway.url must be a URL",
		"gateway:\n  url: http://me:secret@localhost": ":2: gateway.url holds credentials",
		"gateway:\n  url: http://localhost.example":   ":2: gateway.url points at localhost.example, which is not this machine",

		"gateway:\n  url: http://[::1]\n  actuator:\n    url: http://a.example": ":4: gateway.actuator.url points at a.example",
		"#" + strings.Repeat(" ", maxFileBytes):                                 " is larger than the limit",
	} {
		_, err := loadText(t, text)
		if err == nil || !strings.HasPrefix(err.Error(), DefaultPath+want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80q:\ngot  %v\nwant %s", text, err, DefaultPath+want)
		}
	}
}

func TestAliasesCannotMultiplyWithoutEnd(t *testing.T) {
	text := "gateway:\n  jar: g\n  properties:\n    a: &a [x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name < 'n'; name++ {
		text += "    " + string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 8) + "x]\n"
	}
	if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), "more than 50000 values") {
		t.Errorf("got %v", err)
	}
}

func TestRemoteURLNeedsOnlyTheOptIn(t *testing.T) {
	file, err := loadText(t, "gateway:\n  url: https://staging.example/\n  allow-remote: true\n")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, file.Gateway, App{URL: "https://staging.example", AllowRemote: true})
}

func TestMissingFileSuggestsInit(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), DefaultPath))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "breakertest init") {
		t.Errorf("got %v", err)
	}
}

func TestExpandLeavesSpringPlaceholders(t *testing.T) {
	equal(t, Expand("{url}/a {host} {port} ${port}", "::1", 80), "http://[::1]:80/a ::1 80 ${port}")
}

func TestJarPatternFindsTheOneRealJar(t *testing.T) {
	if _, err := loadText(t, "gateway:\n  jar: '*.jar'\n"); err != nil {
		t.Fatalf("a jar that is not built yet: %v", err)
	}
	build := func(name string) (*File, error) {
		if err := os.WriteFile(name, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		return Load(DefaultPath)
	}
	for _, name := range []string{"shop-1.jar", "shop-1-plain.jar"} {
		file, err := build(name)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, filepath.Base(file.Gateway.Jar), "shop-1.jar")
	}
	if _, err := build("shop-2.jar"); err == nil || !strings.Contains(err.Error(), "matches both shop-1.jar and shop-2.jar") {
		t.Errorf("got %v", err)
	}
}
