package properties

import (
	"fmt"
	"strconv"
	"strings"
)

// Quoted is a node's value for a message, unless it may be a secret.
func (n *Node) Quoted() string {
	const longestShown = 60
	if n.Value == nil || n.Value.Origin.Secret || len(n.Value.Value) > longestShown {
		return "this value"
	}
	return strconv.Quote(n.Value.Value)
}

// Line writes the node's key with another value, in the syntax of its file.
func (n *Node) Line(content string) string {
	if strings.HasSuffix(n.Origin.File, ".properties") {
		return n.Key() + "=" + content
	}
	if n.IsIndex() {
		return "- " + content
	}
	return fmt.Sprintf("%s: %s", n.Spelling, content)
}

// Label is a key for a message. A mistyped line can put a value into the key, so it ends where a key should.
func (n *Node) Label() string {
	if end := strings.IndexAny(n.Spelling, "=: "); end >= 0 {
		return n.Spelling[:end+1] + "..."
	}
	return n.Spelling
}
