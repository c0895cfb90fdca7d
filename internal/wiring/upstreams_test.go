package wiring

import (
	"reflect"
	"testing"

	"github.com/breakertest/breakertest/internal/harness"
	"github.com/breakertest/breakertest/internal/springconfig"
)

const realDocs = "services:\n  docs: {real: true, addresses: 'https://docs.example'}\n"

func TestRunningRoutesMustEndAtStandIns(t *testing.T) {
	wiring := wire(t, project(t, shopFile+realDocs, shopConfig), Change{}, shopPlaces)
	got, err := wiring.Upstreams([]RunningRoute{
		{"a", "lb://users"}, {"b", "http://127.0.0.1:2001"}, {"c", "https://docs.example:443"}, {"d", "forward:/x"}, {"e", "no://op"},
	})
	if want := map[string]string{"a": "users", "b": "orders", "c": "docs"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for uri, want := range map[string]string{
		"http://localhost:8082":  "still goes to http://localhost:8082",
		"http://users:8080":      "still goes to http://users:8080",
		"http://127.0.0.1:2002":  "still goes to http://127.0.0.1:2002",
		"http://docs.example:80": "still goes to http://docs.example:80",
		"lb://billing":           "goes to lb://billing, which no mock stands in for",
		"lb://Users":             "spells its service Users",
		"grpc://users:1":         "has a uri that is not an address",
		"":                       "has a uri that is not an address",
	} {
		_, err := wiring.Upstreams([]RunningRoute{{"fine", "lb://users"}, {"r", uri}})
		expectError(t, err, `route "r" `+want)
	}
}

func TestRegisteredMocksAreFoundInAnyCase(t *testing.T) {
	places := shopPlaces
	places.Registered = []string{"users"}
	got, err := wire(t, project(t, shopFile, shopConfig), Change{}, places).Upstreams([]RunningRoute{{"located", "lb://USERS"}})
	if err != nil || got["located"] != "users" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAGatewayThatAlreadyRunsIsCheckedByAddress(t *testing.T) {
	const surroundings = "mocks:\n  users:\n  orders: {addresses: ['http://localhost:8082', 'http://orders.example']}\n" + realDocs
	local := wire(t, project(t, "gateway: {url: 'http://localhost:1'}\n"+surroundings, ""), Change{}, Places{})
	got, err := local.Upstreams([]RunningRoute{{"a", "http://localhost:8082"}, {"b", "https://docs.example"}})
	if want := map[string]string{"a": "orders", "b": "docs"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, uri := range []string{"lb://users", "http://orders.example", "http://localhost:8083"} {
		_, err := local.Upstreams([]RunningRoute{{"r", uri}})
		expectError(t, err, "cannot be pointed elsewhere")
	}
	remote := wire(t, project(t, "gateway: {url: 'http://staging.example', allow-remote: true}\n"+surroundings, ""), Change{}, Places{})
	_, err = remote.Upstreams([]RunningRoute{{"a", "http://localhost:8082"}})
	expectError(t, err, "cannot be pointed elsewhere")
}

func TestDefaultMocksHaveReadableNamesOnePerAddress(t *testing.T) {
	config, err := springconfig.Load(springconfig.Options{Overlays: []string{routesKey + `:
  - {id: users-route, uri: 'http://localhost:1'}
  - {id: a, uri: 'lb://USERS'}
  - {id: b, uri: 'lb://users'}
  - {id: cart_read, uri: 'http://127.0.0.1:2'}
  - {id: cart_write, uri: 'http://127.0.0.1:2'}
  - {id: c, uri: 'https://api.billing.example/v1'}
  - {id: d, uri: 'https://api.billing.example:443'}
  - {id: e, uri: 'http://gateway:8080'}
  - {uri: 'http://[::1]:3'}
  - {id: f, uri: '${STOCK_URL}/stock'}
  - {id: g, uri: 'http://${mail.host}:${mail.port}'}
  - {id: h, uri: 'forward:/x'}
`}})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]harness.Mock{
		"USERS":     {Addresses: []string{"lb://users"}},
		"users-2":   {Addresses: []string{"lb://users-2", "http://localhost:1"}},
		"cart":      {Addresses: []string{"lb://cart", "http://127.0.0.1:2"}},
		"billing":   {Addresses: []string{"lb://billing", "https://api.billing.example:443"}},
		"gateway-2": {Addresses: []string{"lb://gateway-2", "http://gateway:8080"}},
		"port-3":    {Addresses: []string{"lb://port-3", "http://[::1]:3"}},
		"stock":     {Addresses: []string{"lb://stock"}, Properties: map[string]string{"STOCK_URL": "{url}"}},
		"mail":      {Addresses: []string{"lb://mail"}, Properties: map[string]string{"mail.host": "{host}", "mail.port": "{port}"}},
	}
	if got := DefaultMocks(config).Mocks; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
