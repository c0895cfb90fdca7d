package harness

import (
	"regexp"
	"strings"
)

// claims keeps each name and each address with one owner.
type claims struct {
	*reader
	names, addresses map[string]claim
}

type claim struct {
	kind, name string
	at         value
}

// hostLabel is what a name must be, since it serves as a host name.
var hostLabel = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,48}[A-Za-z0-9])?$`)

func (c claims) add(owner claim, addresses []string) {
	key := strings.ToLower(owner.name)
	switch other, taken := c.names[key]; {
	case !hostLabel.MatchString(owner.name):
		c.fail(owner.at, "%q cannot be a name, since names serve as host names; use up to 50 letters, digits and inner hyphens", owner.name)
	case key == Gateway, key == "localhost":
		c.fail(owner.at, "the name %q is reserved; call this %s something else", owner.name, owner.kind)
	case taken && !owner.standsInFor(other):
		c.fail(owner.at, "the name %q is already that of the %s on line %d; rename one", owner.name, other.kind, other.at.line)
	}
	c.names[key] = owner
	for _, address := range addresses {
		if other, taken := c.addresses[address]; taken && other.name != owner.name {
			c.fail(owner.at, "%s already belongs to the %s %q on line %d; an address can have one stand-in", address, other.kind, other.name, other.at.line)
		}
		c.addresses[address] = owner
	}
}

// standsInFor reports whether the two are an app and the mock that replaces it while it is not running.
func (c claim) standsInFor(other claim) bool {
	return c.name == other.name && c.kind != other.kind && c.kind != "service" && other.kind != "service"
}
