package docker

import (
	"context"
	"strings"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// exactMark looks like a registry, and never reaches the engine.
const exactMark = "exact.invalid/"

// Exact keeps Testcontainers from putting the mirror's prefix before a name in a request for a container.
// It would do so even for an image that exists on this machine alone.
func Exact(image string) string { return exactMark + image }

// correctingClient amends the requests of Testcontainers on their way to the engine.
type correctingClient struct{ client.APIClient }

func (c correctingClient) ImageInspect(ctx context.Context, image string, options ...client.ImageInspectOption) (client.ImageInspectResult, error) {
	return c.APIClient.ImageInspect(ctx, strings.TrimPrefix(image, exactMark), options...)
}

func (c correctingClient) ContainerCreate(ctx context.Context, options client.ContainerCreateOptions) (client.ContainerCreateResult, error) {
	options.Config.Image = strings.TrimPrefix(options.Config.Image, exactMark)
	// Ryuk asks for the default network by name too, and Podman 4 knows none by the name that it lists.
	if options.NetworkingConfig != nil && options.HostConfig.NetworkMode == testcontainers.Bridge {
		delete(options.NetworkingConfig.EndpointsConfig, testcontainers.Bridge)
	}
	return c.APIClient.ContainerCreate(ctx, options)
}
