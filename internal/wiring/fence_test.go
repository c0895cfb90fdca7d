package wiring

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/probe"
)

const fencedFile = shopFile + `  billing: {addresses: ['https://API.billing.example', 'http://10.1.2.3', 'http://[::1]:7']}
apps:
  stock: {image: stock}
services:
  cache: {image: redis, port: 6379, addresses: 'redis://127.0.0.1:6379'}
  docs: {real: true, addresses: ['https://docs.example', 'http://users:9', 'jdbc:postgresql://DB.example:5432/docs', 'queue:1']}
`

var fencedPlaces = Places{
	Mocks:    map[string][]Endpoint{"users": shopPlaces.Mocks["users"], "orders": shopPlaces.Mocks["orders"], "billing": {{"billing", 8080}}},
	Services: map[string]Endpoint{"cache": {"127.0.0.1", 3001}},
}

func TestFenceLeadsToStandInsAndAllowsWhatIsOursOrReal(t *testing.T) {
	wiring := wire(t, project(t, fencedFile, shopConfig), Change{}, fencedPlaces)
	want := probe.Fence{
		Redirects: map[string]string{
			"users:*": "127.0.0.1:1001", "orders:*": "127.0.0.1:2001", "localhost:8082": "127.0.0.1:2001",
			"billing:*": "billing:8080", "api.billing.example:443": "billing:8080", "10.1.2.3:80": "billing:8080", "localhost:7": "billing:8080",
			"cache:*": "127.0.0.1:3001", "localhost:6379": "127.0.0.1:3001",
		},
		Allowed: []string{
			"billing:8080", "db.example:5432", "docs.example:443", "gateway:8080",
			"localhost:1001", "localhost:1002", "localhost:2001", "localhost:3001", "queue:1", "users:9",
		},
	}
	if got := wiring.Fence(Endpoint{"gateway", 8080}, Endpoint{"localhost", 8082}); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if got := wiring.TLSHosts(); !slices.Equal(got, []string{"api.billing.example"}) {
		t.Errorf("TLS is for %v", got)
	}
}

func TestRealServiceIsFoundInTheSettings(t *testing.T) {
	const database = "database: {real: true}"
	for _, c := range []struct {
		service, config string
		want            []string
	}{
		{database, "spring.datasource.url: jdbc:postgresql://a,b:6432/shop?ssl=true", []string{"a:5432", "b:6432"}},
		{database, "spring.datasource.url: 'jdbc:sqlserver://a;databaseName=shop'", []string{"a:1433"}},
		{database, "spring.datasource.url: jdbc:oracle:thin:@a:1522:shop", []string{"a:1522"}},
		{database, "spring.r2dbc.url: r2dbc:pool:mysql://me:p@ss@localhost/shop", []string{"localhost:3306"}},
		{database, "spring.r2dbc.url: r2dbc:h2:mem:///shop", nil},
		{database, "a.url: odd://far\nb.url: odd://localhost", []string{"far:*"}},
		{database, "spring.kafka.bootstrap-servers: ['a:1', 'SSL://b:2,SSL://c:3']", []string{"a:1", "b:2", "c:3"}},
		{database, "spring.cassandra: {contact-points: 'a, b', port: 7}", []string{"a:7", "b:7"}},
		{database, "spring.rabbitmq.host: a\nshop: {host: b, port: 2}", []string{"a:5672", "b:2"}},
		{database, "shop.url: http://far\nshop.proxy: {host: a, port: 1}\nserver.port: 2\nshop.opens: '10:30'", nil},
		{database, "shop: {host: localhost, port: 8082}\ncart: {host: users, port: 1}", nil},
		{"redis: {real: true}", "", []string{"localhost:6379"}},
		{"cache: {real: true}", "spring.data.redis.port: 7000", []string{"localhost:7000"}},
		{"search: {real: true}", "search.uris: https://a:1,https://b\nshop.url: http://search.example\ncart.url: http://c", []string{"a:1", "b:443", "search.example:80"}},
		{"docs: {real: true, addresses: 'a:1', properties: {docs.url: 'https://b'}}", "spring.rabbitmq.host: c", []string{"a:1", "b:443"}},
		{
			"docs: {real: true, addresses: 'lb://docs'}",
			simpleInstances + ": {DOCS: [{uri: 'http://a:1'}, {host: b, port: 2}], other: [{uri: 'http://c:3'}]}", []string{"a:1", "b:2"},
		},
		{"cache: {image: redis, port: 1}", "spring.rabbitmq.host: a", nil},
	} {
		file := project(t, shopFile+"services:\n  "+c.service, shopConfig+c.config)
		got := slices.DeleteFunc(wire(t, file, Change{}, shopPlaces).Fence().Allowed, func(address string) bool {
			return slices.Contains([]string{"localhost:1001", "localhost:1002", "localhost:2001"}, address)
		})
		if !slices.Equal(got, c.want) {
			t.Errorf("%s with %s: got %v, want %v", c.service, c.config, got, c.want)
		}
	}
}

func TestServiceAddressNeedsAPort(t *testing.T) {
	for _, address := range []string{"db", "db:0", "db:65536", "redis://db"} {
		path := project(t, shopFile, shopConfig, "bad.yaml", shopFile+"services:\n  db: {real: true, addresses: '"+address+"'}").Path
		_, err := harness.Load(filepath.Join(filepath.Dir(path), "bad.yaml"))
		expectError(t, err, "services.db.addresses is not an address such as")
	}
}

func TestFencedRoutesEndAtStandInsOrAreStrays(t *testing.T) {
	wiring := wire(t, project(t, fencedFile, shopConfig), Change{}, fencedPlaces)
	ends := map[string]string{
		"lb://users": "users", "http://127.0.0.1:2001": "orders", "http://127.0.0.1:8082": "orders", "http://USERS:8080": "users",
		"https://api.billing.example/v1": "billing", "https://docs.example": "docs", "http://users:9": "docs", "http://queue:1": "docs",
	}
	remedies := map[string]string{
		"lb://Users":           `rename the mock "users" to match`,
		"lb://mail":            "add mail under mocks",
		"http://localhost:1":   "add it to a mock's addresses",
		"http://stock:8080":    `goes to "stock", which is not running`,
		"grpc://elsewhere:443": "has a uri that is not an address",
	}
	routes := []RunningRoute{{"hidden", ""}, {"inside", "forward:/x"}}
	for _, uris := range []map[string]string{ends, remedies} {
		for uri := range uris {
			routes = append(routes, RunningRoute{uri, uri})
		}
	}
	upstreams, strays := wiring.FencedUpstreams(routes)
	if !reflect.DeepEqual(upstreams, ends) || len(strays) != len(remedies) {
		t.Errorf("got %v and the strays %v", upstreams, strays)
	}
	for uri, remedy := range remedies {
		expectError(t, strays[uri], remedy)
	}
}
