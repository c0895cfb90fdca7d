package springconfig

import (
	"slices"
	"strings"
)

// node is a key with its value and the keys below it. Reading methods accept a nil node.
type node struct {
	element
	// names are the spellings under which the node is an entry of a map. Spring makes an entry for
	// each, and binds the same values to all of them.
	names    []string
	origin   Origin
	value    *value
	parent   *node
	children []*node
	// byID is kept only for nodes with many children.
	byID map[string]*node
}

type value struct {
	Setting[string]
	written string
	// number is set for a bare YAML number, which reaches route metadata as a number rather than as text.
	number bool
	state  resolution
}

func newValue(text string, origin Origin) *value {
	return &value{Setting: Setting[string]{Value: text, Known: true, Origin: origin}, written: text}
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) child(id string) *node {
	if n != nil && n.byID != nil {
		return n.byID[id]
	}
	for _, child := range n.all() {
		if child.id == id {
			return child
		}
	}
	return nil
}

func (n *node) at(key string) *node {
	for _, e := range parseKey(key) {
		n = n.child(e.id)
	}
	return n
}

const fewChildren = 8

// ensure returns the node at a path below n, making it if need be.
func (n *node) ensure(origin Origin, path ...element) *node {
	for _, e := range path {
		child := n.child(e.id)
		if child == nil {
			child = &node{element: e, origin: origin, parent: n}
			n.adopt(child)
		}
		child.addName(e.name())
		n = child
	}
	return n
}

func (n *node) adopt(child *node) {
	n.children = append(n.children, child)
	switch {
	case n.byID != nil:
		n.byID[child.id] = child
	case len(n.children) > fewChildren:
		n.byID = map[string]*node{}
		for _, each := range n.children {
			n.byID[each.id] = each
		}
	}
}

// maxSpellings keeps a file of endless respellings from taking quadratic time.
const maxSpellings = 16

func (n *node) addName(name string) {
	if len(n.names) < maxSpellings && !slices.Contains(n.names, name) {
		n.names = append(n.names, name)
	}
}

func (n *node) isList() bool {
	return len(n.all()) > 0 && !slices.ContainsFunc(n.children, func(c *node) bool { return !c.isIndex() })
}

// merge lays a stronger source over n. Maps are merged, but a list comes whole from one source.
func (n *node) merge(source *node) {
	if source.isList() || source.value != nil && n.isList() {
		n.children, n.byID, n.value, n.origin = nil, nil, nil, source.origin
	}
	if source.value != nil {
		n.value, n.origin = source.value, source.origin
	}
	for _, child := range source.children {
		n.mergeChild(child)
	}
}

func (n *node) mergeChild(source *node) {
	child := n.ensure(source.origin, source.element)
	for _, name := range source.names {
		child.addName(name)
	}
	child.merge(source)
}

// key is the node's full key.
func (n *node) key() string {
	if n.parent == nil {
		return ""
	}
	return n.after(n.parent.key())
}

// text is the node's own value, or "".
func (n *node) text() string {
	if n == nil || n.value == nil {
		return ""
	}
	return strings.TrimSpace(n.value.Value)
}

// items are the entries of a list by index, up to the first gap. A single value is split at commas.
func (n *node) items() []*node {
	var items []*node
	if n != nil && n.value != nil {
		parts := splitCommas(n.value.Value)
		if !n.value.Known {
			parts = []string{n.value.Value}
		}
		for i, part := range parts {
			item := *n.value
			item.Value = part
			items = append(items, &node{element: indexed(i), origin: n.origin, parent: n, value: &item})
		}
		return items
	}
	for {
		item := n.child(indexed(len(items)).id)
		if item == nil {
			return items
		}
		items = append(items, item)
	}
}

func (n *node) strings() []string {
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func splitCommas(text string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// walk visits every node below n, parents first, with its key relative to n.
func (n *node) walk(key string, visit func(key string, n *node)) {
	for _, child := range n.all() {
		childKey := child.after(key)
		visit(childKey, child)
		child.walk(childKey, visit)
	}
}

func (n *node) properties(read func(*value) Setting[string]) []Property {
	var properties []Property
	n.walk("", func(key string, n *node) {
		if n.value != nil {
			properties = append(properties, Property{key, read(n.value)})
		}
	})
	return properties
}
