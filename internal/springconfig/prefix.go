package springconfig

import (
	"slices"

	"github.com/breakertest/breakertest/internal/properties"
)

const (
	oldFluxPrefix = "spring.cloud.gateway"
	oldMVCPrefix  = "spring.cloud.gateway.mvc"
	newFluxPrefix = "spring.cloud.gateway.server.webflux"
	newMVCPrefix  = "spring.cloud.gateway.server.webmvc"
)

func (c *Config) choosePrefix(documents []*properties.Node, p project) {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(documents, func(document *properties.Node) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return document.At(prefix) != nil })
		})
	}
	c.MVC = p.mvc || !p.flux && has(oldMVCPrefix, newMVCPrefix) && !has(oldFluxPrefix+".routes", newFluxPrefix+".routes")
	old, current := c.prefixes()
	c.Prefix = current
	if c.Release.train < train2025_0 {
		c.Prefix = old
	}
}

func (c *Config) prefixes() (old, current string) {
	if c.MVC {
		return oldMVCPrefix, newMVCPrefix
	}
	return oldFluxPrefix, newFluxPrefix
}

// oldKeys are a document's keys directly under the old prefix.
func (c *Config) oldKeys(document *properties.Node) []*properties.Node {
	old, _ := c.prefixes()
	return slices.DeleteFunc(slices.Clone(document.At(old).All()), func(n *properties.Node) bool {
		return n.ID == "server" || n.ID == "mvc"
	})
}

// migrates reports whether the release copies an old key to the new prefix. Only 2025.0 does,
// and its first patch misses default-filters.
func (c *Config) migrates(key *properties.Node) bool {
	return c.Release.train == train2025_0 && (c.Release.patch != 0 || key.ID != "defaultfilters")
}

// migrate copies a document's old keys, which then beat the same document's new ones.
func (c *Config) migrate(root, document *properties.Node) {
	for _, key := range c.oldKeys(document) {
		if c.migrates(key) {
			root.Ensure(key.Origin, properties.ParseKey(c.Prefix)...).MergeChild(key)
		}
	}
}
