package properties

import (
	"slices"
	"strings"
)

// Node is a key with its value and the keys below it. Reading methods accept a nil node.
type Node struct {
	Element
	// Names are the spellings under which the node is an entry of a map. Spring makes an entry for
	// each, and binds the same values to all of them.
	Names    []string
	Origin   Origin
	Value    *Value
	Parent   *Node
	Children []*Node
	// Shortcut is set for a node whose children were written by position, in one value.
	Shortcut bool
	// from is the node of the strongest source that was merged into this one.
	from *Node
	// byID is kept only for nodes with many children.
	byID map[string]*Node
}

// Value is the text of a key.
type Value struct {
	Setting[string]
	written string
	// Number is set for a bare YAML number, which reaches an untyped map as a number rather than as text.
	Number bool
	state  resolution
}

func newValue(text string, origin Origin) *Value {
	return &Value{Setting: Setting[string]{Value: text, Known: true, Origin: origin}, written: text}
}

// All gives n's children.
func (n *Node) All() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// Child finds a child by its relaxed spelling.
func (n *Node) Child(id string) *Node {
	if n != nil && n.byID != nil {
		return n.byID[id]
	}
	for _, child := range n.All() {
		if child.ID == id {
			return child
		}
	}
	return nil
}

// At finds the node at a key below n.
func (n *Node) At(key string) *Node {
	for _, e := range ParseKey(key) {
		n = n.Child(e.ID)
	}
	return n
}

const fewChildren = 8

// Ensure returns the node at a path below n, making it if need be.
func (n *Node) Ensure(origin Origin, path ...Element) *Node {
	for _, e := range path {
		child := n.Child(e.ID)
		if child == nil {
			child = &Node{Element: e, Origin: origin, Parent: n}
			n.adopt(child)
		}
		child.addName(e.Name())
		n = child
	}
	return n
}

func (n *Node) adopt(child *Node) {
	n.Children = append(n.Children, child)
	switch {
	case n.byID != nil:
		n.byID[child.ID] = child
	case len(n.Children) > fewChildren:
		n.byID = map[string]*Node{}
		for _, each := range n.Children {
			n.byID[each.ID] = each
		}
	}
}

// maxSpellings keeps a file of endless respellings from taking quadratic time.
const maxSpellings = 16

func (n *Node) addName(name string) {
	if len(n.Names) < maxSpellings && !slices.Contains(n.Names, name) {
		n.Names = append(n.Names, name)
	}
}

// IsList reports whether n has children, and all of them are indexes.
func (n *Node) IsList() bool {
	return len(n.All()) > 0 && !slices.ContainsFunc(n.Children, func(c *Node) bool { return !c.IsIndex() })
}

// merge lays a stronger source over n. Maps are merged, but a list comes whole from one source.
func (n *Node) merge(source *Node) {
	if source.IsList() || source.Value != nil && n.IsList() {
		n.Children, n.byID, n.Value, n.Origin = nil, nil, nil, source.Origin
	}
	if source.Value != nil {
		n.Value, n.Origin = source.Value, source.Origin
	}
	for _, child := range source.Children {
		n.MergeChild(child)
	}
}

// MergeChild lays source over the child of the same name.
func (n *Node) MergeChild(source *Node) {
	child := n.Ensure(source.Origin, source.Element)
	for _, name := range source.Names {
		child.addName(name)
	}
	child.from = source
	child.merge(source)
}

// Key is the node's full key.
func (n *Node) Key() string {
	if n.Parent == nil {
		return ""
	}
	return n.After(n.Parent.Key())
}

// Text is the node's own value, or "".
func (n *Node) Text() string {
	if n == nil || n.Value == nil {
		return ""
	}
	return strings.TrimSpace(n.Value.Value)
}

// Items are the entries of a list by index, up to the first gap. A single value is split at commas.
func (n *Node) Items() []*Node {
	var items []*Node
	if n != nil && n.Value != nil {
		parts := SplitCommas(n.Value.Value)
		if !n.Value.Known {
			parts = []string{n.Value.Value}
		}
		for i, part := range parts {
			item := *n.Value
			item.Value = part
			items = append(items, &Node{Element: indexed(i), Origin: n.Origin, Parent: n, Value: &item})
		}
		return items
	}
	for {
		item := n.Child(indexed(len(items)).ID)
		if item == nil {
			return items
		}
		items = append(items, item)
	}
}

// strings gives the text of each item.
func (n *Node) strings() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// SplitCommas trims each part, and drops the empty ones.
func SplitCommas(text string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// Walk visits every node below n, parents first, with its key relative to n.
func (n *Node) Walk(key string, visit func(key string, n *Node)) {
	for _, child := range n.All() {
		childKey := child.After(key)
		visit(childKey, child)
		child.Walk(childKey, visit)
	}
}

// Resolved lists the values below n in the order written, with their keys relative to n.
func (n *Node) Resolved() []Property {
	return n.properties(func(v *Value) Setting[string] { return v.Setting })
}

// Written is Resolved with placeholders left as they are.
func (n *Node) Written() []Property {
	return n.properties(func(v *Value) Setting[string] { return WithValue(v.Setting, v.written) })
}

func (n *Node) properties(read func(*Value) Setting[string]) []Property {
	var properties []Property
	n.Walk("", func(key string, n *Node) {
		if n.Value != nil {
			properties = append(properties, Property{key, read(n.Value)})
		}
	})
	return properties
}

// TreeOf nests flat keys. Their values are final, so no placeholder is resolved.
func TreeOf(properties []Property, origin Origin) *Node {
	root := &Node{Origin: origin}
	for _, p := range properties {
		root.Ensure(p.Origin, ParseKey(p.Key)...).Value = newValue(p.Value, p.Origin)
	}
	return root
}
