package docker

import (
	"context"
	"path"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// Mirrored is the name under which an image is pulled: one that names no registry gets the prefix of the user's mirror, if any.
func Mirrored(image string) string {
	prefix := testcontainers.ReadConfig().Config.HubImageNamePrefix
	first, _, nested := strings.Cut(image, "/")
	if prefix == "" || nested && (first == "localhost" || strings.ContainsAny(first, ".:")) {
		return image
	}
	return path.Join(prefix, image)
}

// FindImage prefers one that has this very name, as the user may have built it, to one from the mirror.
func (e *Engine) FindImage(ctx context.Context, image string) (name string, found client.ImageInspectResult, err error) {
	found, err = e.Client().ImageInspect(ctx, image)
	if mirrored := Mirrored(image); errdefs.IsNotFound(err) && mirrored != image {
		found, err = e.Client().ImageInspect(ctx, mirrored)
		return mirrored, found, err
	}
	return image, found, err
}
