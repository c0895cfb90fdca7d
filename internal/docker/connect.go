// Package docker connects Testcontainers to the engine that the user's docker command would use, and finds images there.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

// Testcontainers would write a banner into the progress lines, and has only a global switch.
var silenceTestcontainers = sync.OnceFunc(func() { tclog.SetDefault(tclog.NewNoopLogger()) })

// Engine is a connection to a container engine.
type Engine struct {
	*testcontainers.DockerProvider
	endpoint endpoint
}

// Connect never settles for another engine than the one that the user chose, as Testcontainers would.
func Connect(ctx context.Context) (*Engine, error) {
	silenceTestcontainers()
	type result struct {
		engine *Engine
		err    error
	}
	connected := make(chan result, 1)
	go func() { // Testcontainers looks for the engine without a context.
		engine, err := connect(ctx)
		connected <- result{engine, err}
	}()
	select {
	case r := <-connected:
		return r.engine, r.err
	case <-ctx.Done():
		if chosen, _ := chosenEndpoint(); chosen.host != "" {
			return nil, chosen.unreachable(context.Cause(ctx))
		}
		return nil, fmt.Errorf("no container engine answers (%w)", context.Cause(ctx))
	}
}

func connect(ctx context.Context) (*Engine, error) {
	chosen, err := reachableEndpoint(ctx)
	if err != nil {
		return nil, err
	}
	defer setVariables(chosen.variables())()
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		if strings.HasPrefix(reason, "rootless Docker") { // That is merely the last place where it looked.
			reason = "no Docker socket was found"
		}
		return nil, fmt.Errorf("no container engine answers (%s)", reason)
	}
	if used := provider.Client().DaemonHost(); chosen.host != "" && used != chosen.host {
		return nil, fmt.Errorf("%s names %s, but this process already uses the engine at %s", chosen.origin, chosen.host, used)
	}
	testcontainers.WithDefaultBridgeNetwork(defaultNetwork(ctx, provider.Client())).ApplyDockerTo(provider.DockerProviderOptions)
	provider.SetClient(correctingClient{provider.Client()})
	return &Engine{provider, chosen}, nil
}

func reachableEndpoint(ctx context.Context) (endpoint, error) {
	// Testcontainers Desktop writes this setting, which outranks all others, and leaves it behind when it quits.
	desktop := endpoint{host: testcontainers.ReadConfig().Config.TestcontainersHost, origin: "tc.host in ~/.testcontainers.properties"}
	if desktop.host != "" && desktop.ping(ctx) == nil {
		return desktop, nil
	}
	chosen, err := chosenEndpoint()
	if err != nil || chosen.host == "" {
		return chosen, err
	}
	if strings.HasPrefix(chosen.host, "ssh://") {
		return chosen, fmt.Errorf("%s names an engine over SSH, which Testcontainers cannot use", chosen.origin)
	}
	if err := chosen.ping(ctx); err != nil {
		return chosen, chosen.unreachable(err)
	}
	return chosen, nil
}

func (e endpoint) ping(ctx context.Context) error {
	restore := setVariables(e.variables())
	api, err := client.New(client.FromEnv)
	restore()
	if err != nil {
		return err
	}
	defer api.Close()
	_, err = api.Info(ctx, client.InfoOptions{})
	return err
}

func (e endpoint) unreachable(cause error) error {
	if request, ok := errors.AsType[*url.Error](cause); ok {
		cause = request.Err
	}
	return fmt.Errorf("%s names %s, where no container engine answers (%w)", e.origin, e.host, cause)
}

// defaultNetwork asks, since Podman's releases differ. After a wrong guess, Testcontainers would make
// a network of its own, and put the containers of all stacks on it.
func defaultNetwork(ctx context.Context, api client.APIClient) string {
	listed, _ := api.NetworkList(ctx, client.NetworkListOptions{})
	has := func(name string) bool {
		return slices.ContainsFunc(listed.Items, func(n network.Summary) bool { return n.Name == name })
	}
	if !has(testcontainers.Bridge) && has(testcontainers.Podman) {
		return testcontainers.Podman
	}
	return testcontainers.Bridge
}

// NewNetwork makes a bridge network. The first also starts Ryuk, unless that is disabled.
func (e *Engine) NewNetwork(ctx context.Context, name string, labels map[string]string) error {
	defer setVariables(e.endpoint.variables())() // Ryuk gets a client of its own.
	//nolint:staticcheck // Its successor would look for the engine and its default network anew.
	_, err := e.CreateNetwork(ctx, testcontainers.NetworkRequest{Name: name, Driver: "bridge", Labels: labels})
	return err
}

var environment sync.Mutex

// setVariables changes this process's environment for a moment, as Testcontainers can be told in no other way.
func setVariables(variables map[string]string) (restore func()) {
	environment.Lock()
	before := map[string]string{}
	for name, value := range variables {
		if old, set := os.LookupEnv(name); set {
			before[name] = old
		}
		_ = os.Setenv(name, value)
	}
	return func() {
		defer environment.Unlock()
		for name := range variables {
			if old, set := before[name]; set {
				_ = os.Setenv(name, old)
			} else {
				_ = os.Unsetenv(name)
			}
		}
	}
}
