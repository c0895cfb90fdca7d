package properties

import (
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

// syntax is how a source writes a key, where its name does not tell.
type syntax uint8

const (
	flatSyntax syntax = iota + 1
	variableSyntax
	flagSyntax
)

// IsFlat reports whether the source writes each key in full.
func (o Origin) IsFlat() bool {
	return o.Syntax != 0 || strings.HasSuffix(strings.ToLower(o.File), ".properties")
}

// Assign writes a key and its value in the syntax of the source.
func (o Origin) Assign(key, value string) string {
	switch {
	case o.Syntax == variableSyntax:
		return strings.ToUpper(strings.NewReplacer(".", "_", "[", "_", "]", "", "-", "").Replace(key)) + "=" + value
	case o.Syntax == flagSyntax:
		return "-D" + key + "=" + value
	case o.IsFlat():
		return strings.NewReplacer("=", `\=`, ":", `\:`, " ", `\ `).Replace(key) + "=" + value
	case value == "":
		return key + `: ""`
	}
	return key + ": " + value
}

// WrittenKey is the node's full key as its source has it, which for a migrated key is the old one.
func (n *Node) WrittenKey() string {
	switch {
	case n.from != nil:
		return n.from.WrittenKey()
	case n.Parent == nil:
		return ""
	}
	return n.After(n.Parent.WrittenKey())
}

// Line writes the node's key with another value, in the syntax of its file.
func (n *Node) Line(content string) string {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Shortcut {
			return "# in the shortcut, write " + content + " for " + n.Spelling
		}
	}
	switch {
	case n.Origin.IsFlat():
		return n.Origin.Assign(n.WrittenKey(), content)
	case n.IsIndex():
		return "- " + content
	}
	return n.Origin.Assign(n.Spelling, content)
}

// LineBelow is Line for a key to add below the node.
func (n *Node) LineBelow(key, content string) string {
	if n.Origin.IsFlat() {
		key = n.WrittenKey() + "." + key
	}
	return n.Origin.Assign(key, content)
}

// Label is a key for a message. A mistyped line can put a value into the key, so it ends where a key should.
func (n *Node) Label() string {
	if end := strings.IndexAny(n.Spelling, "=: "); end >= 0 {
		return n.Spelling[:end+1] + "..."
	}
	return n.Spelling
}
