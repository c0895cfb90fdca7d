package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/moby/moby/client"
)

// endpoint is an engine that the user has chosen. The zero value leaves the search to Testcontainers.
type endpoint struct {
	host string
	// origin says where it was chosen.
	origin string
	// certificates is a folder, for a context that has them.
	certificates string
	skipVerify   bool
}

// chosenEndpoint goes by what the docker command would use.
func chosenEndpoint() (endpoint, error) {
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		return endpoint{host: host, origin: client.EnvOverrideHost}, nil
	}
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	name := os.Getenv("DOCKER_CONTEXT")
	if name == "" {
		var config struct{ CurrentContext string }
		// The docker command, too, goes on without a config that it cannot read.
		_ = readJSON(filepath.Join(dir, "config.json"), &config)
		name = config.CurrentContext
	}
	if name == "" || name == "default" {
		return endpoint{}, nil
	}
	return readContext(filepath.Join(dir, "contexts"), name)
}

func readContext(store, name string) (endpoint, error) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	err := readJSON(filepath.Join(store, "meta", id, "meta.json"), &meta)
	found := endpoint{host: meta.Endpoints.Docker.Host, origin: fmt.Sprintf("the Docker context %q", name), skipVerify: meta.Endpoints.Docker.SkipTLSVerify}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return endpoint{}, fmt.Errorf("%s does not exist", found.origin)
	case err != nil:
		return endpoint{}, fmt.Errorf("%s cannot be read: %w", found.origin, err)
	case found.host == "":
		return endpoint{}, fmt.Errorf("%s names no engine", found.origin)
	}
	certificates := filepath.Join(store, "tls", id, "docker")
	if _, err := os.Stat(certificates); err == nil {
		found.certificates = certificates
	}
	return found, nil
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), into)
}

const socketOverride = "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE"

// forwardedSocket matches those of Colima, Lima and Rancher Desktop, which use a virtual machine on Linux too.
var forwardedSocket = regexp.MustCompile(`/\.?(colima|lima|rd)/`)

// variables lead Testcontainers to the endpoint.
func (e endpoint) variables() map[string]string {
	if e.host == "" {
		return nil
	}
	variables := map[string]string{client.EnvOverrideHost: e.host}
	if e.certificates != "" {
		variables[client.EnvOverrideCertPath], variables[client.EnvTLSVerify] = e.certificates, "1"
		if e.skipVerify {
			variables[client.EnvTLSVerify] = ""
		}
	}
	// Ryuk mounts the engine's socket, and a virtual machine has that at another path than we do.
	if os.Getenv(socketOverride) == "" && (runtime.GOOS != "linux" || forwardedSocket.MatchString(e.host)) {
		variables[socketOverride] = "/var/run/docker.sock"
	}
	return variables
}
