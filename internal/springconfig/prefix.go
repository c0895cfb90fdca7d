package springconfig

import "slices"

const (
	oldFluxPrefix = "spring.cloud.gateway"
	oldMVCPrefix  = "spring.cloud.gateway.mvc"
	newFluxPrefix = "spring.cloud.gateway.server.webflux"
	newMVCPrefix  = "spring.cloud.gateway.server.webmvc"
)

func (c *Config) choosePrefix(documents []*node, p project) {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(documents, func(document *node) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return document.at(prefix) != nil })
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
func (c *Config) oldKeys(document *node) []*node {
	old, _ := c.prefixes()
	return slices.DeleteFunc(slices.Clone(document.at(old).all()), func(n *node) bool {
		return n.id == "server" || n.id == "mvc"
	})
}

// migrates reports whether the release copies an old key to the new prefix. Only 2025.0 does,
// and its first patch misses default-filters.
func (c *Config) migrates(key *node) bool {
	return c.Release.train == train2025_0 && (c.Release.patch != 0 || key.id != "defaultfilters")
}

// migrate copies a document's old keys, which then beat the same document's new ones.
func (c *Config) migrate(document *node) {
	for _, key := range c.oldKeys(document) {
		if c.migrates(key) {
			c.root.ensure(key.origin, parseKey(c.Prefix)...).mergeChild(key)
		}
	}
}
