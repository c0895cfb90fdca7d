package springconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/internal/properties"
)

// Module is a part of Resilience4j, named as in its keys.
type Module string

// The modules that a gateway's CircuitBreaker filter uses.
const (
	CircuitBreakers Module = "circuitbreaker"
	TimeLimiters    Module = "timelimiter"
	Bulkheads       Module = "bulkhead"
)

// Modules lists them all.
func Modules() []Module { return []Module{CircuitBreakers, TimeLimiters, Bulkheads} }

// Block is an entry under a module's instances or configs.
type Block struct {
	Name string
	// Section is "instances" or "configs".
	Section string
	// Aliases are all spellings of the name, each of which is an entry with the same values.
	Aliases []string
	// Base is the block's base-config, or empty.
	Base   string
	Origin Origin

	node   *properties.Node
	values map[string]Setting[bound]
}

// Keys lists the settings that the block has values for.
func (b *Block) Keys() []string {
	var keys []string
	for key := range b.values {
		if key != "base-config" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// String is such as "configs.default".
func (b *Block) String() string { return Child(b.Section, b.Name) }

type module struct {
	name               Module
	instances, configs map[string]*Block
	blocks             []*Block
	// sameNameRule is the inheritance of Resilience4j 2.3, which only breakers follow.
	sameNameRule bool
}

// Blocks lists a module's configs and instances.
func (c *Config) Blocks(m Module) []*Block { return c.modules[m].blocks }

func (c *Config) bindModules() error {
	c.modules = map[Module]*module{}
	for _, name := range Modules() {
		m := &module{
			name: name, instances: map[string]*Block{}, configs: map[string]*Block{},
			sameNameRule: name == CircuitBreakers && !c.Release.NamedConfigsInherit(),
		}
		c.modules[name] = m
		root := c.Root.At("resilience4j." + string(name))
		c.bindSection(m, root.Child("configs"), "configs", m.configs)
		c.bindSection(m, root.Child("backends"), "instances", m.instances)
		c.bindSection(m, root.Child("instances"), "instances", m.instances)
		for _, block := range m.blocks {
			if err := c.checkInheritance(m, block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Config) bindSection(m *module, section *properties.Node, title string, into map[string]*Block) {
	if section != nil && section.Value != nil && len(section.Children) == 0 && c.Release.train <= train2025_0 {
		c.reject(section, section.Key()+" has no names below it", "# remove it")
	}
	for _, n := range section.All() {
		values := c.bindBlock(m.name, n)
		if len(values) == 0 {
			continue
		}
		for _, name := range n.Names {
			if rival := into[name]; rival != nil && rival.node.Parent == section && !c.displaces(m, n, rival) {
				continue
			}
			block := &Block{Name: name, Section: title, Aliases: n.Names, Origin: n.Origin, node: n, values: values}
			block.Base = values["base-config"].Value.text
			into[name], m.blocks = block, append(m.blocks, block)
		}
	}
}

// displaces settles a name that is spelt both with brackets and without. Spring binds the spelling that it meets
// first, going from the strongest source to the weakest, and through each from its top.
func (c *Config) displaces(m *module, n *properties.Node, rival *Block) bool {
	winner, loser := rival.node, n
	if n.Origin.File != rival.Origin.File {
		winner, loser = n, rival.node
		m.blocks = slices.DeleteFunc(m.blocks, func(block *Block) bool { return block == rival })
	}
	c.ignore(loser, fmt.Sprintf("Spring takes the settings of %s from %s (%s) alone, so those under this spelling are ignored", rival.Name, winner.Key(), winner.Origin.Place()),
		"# spell it as "+winner.Key())
	return winner == n
}

func (c *Config) bindBlock(m Module, n *properties.Node) map[string]Setting[bound] {
	values := map[string]Setting[bound]{}
	switch {
	case len(n.Children) > 0 || n.Value == nil:
	case n.Text() == "":
		c.reject(n, n.Key()+" has no settings below it", "# give it one, or remove it")
	default:
		c.reject(n, fmt.Sprintf("%s is a value where Spring expects a name with settings below it", n.Key()),
			fmt.Sprintf("# nest it under a name, such as resilience4j.%s.configs.default.%s", m, n.Spelling))
	}
	for _, child := range n.Children {
		f, ok := findField(m, child.ID)
		if !ok || f.since > c.Release.breakerTrain {
			c.ignoreSetting(m, child)
		} else if setting, set := c.bind(child, f); set {
			values[f.key] = c.checkClasses(child, setting)
		}
	}
	if values["enable-exponential-backoff"].Value.flag && values["enable-randomized-wait"].Value.flag {
		flag := n.Child("enablerandomizedwait")
		c.reject(flag, "exponential back-off and a randomized wait can't both be on", flag.Line("false"))
	}
	return values
}

var fieldsByID = func() map[Module]map[string]field {
	index := map[Module]map[string]field{}
	for m, fields := range moduleFields {
		index[m] = map[string]field{}
		for _, f := range fields {
			index[m][properties.Relaxed(f.key)] = f
		}
	}
	return index
}()

func findField(m Module, id string) (field, bool) {
	f, ok := fieldsByID[m][id]
	return f, ok
}

// lineage is the blocks that a name's settings are taken from, strongest first.
type lineage struct {
	blocks []*Block
	// doubt is why the end of the lineage can't be followed.
	doubt string
	// cycle is set when the last block leads back to an earlier one, or the lineage is too long.
	cycle bool
}

// lineageOf follows Resilience4j's inheritance from a block.
func (m *module) lineageOf(block *Block) lineage {
	var l lineage
	for block != nil {
		again := slices.Contains(l.blocks, block)
		if l.blocks = append(l.blocks, block); again || len(l.blocks) > properties.MaxDepth {
			l.cycle = true
			break
		}
		base, hasBase := block.values["base-config"]
		switch {
		case hasBase && !base.Known:
			l.doubt = "its base-config is unknown: " + base.Origin.Doubt
			return l
		case hasBase:
			if block = m.configs[block.Base]; block == nil {
				l.doubt = "its base-config (" + base.Origin.Place() + ") is not in these files"
			}
		case m.sameNameRule && m.configs[block.Name] != nil:
			// The config of the same name lies directly on the library defaults, whatever its own base is.
			if same := m.configs[block.Name]; same != block {
				l.blocks = append(l.blocks, same)
			}
			return l
		case block.Name == "default":
			return l
		default:
			block = m.configs["default"]
		}
	}
	return l
}

// lineageFor starts where Spring Cloud does: at the instance, else a config of the same name, else the default.
func (m *module) lineageFor(name string) (l lineage, declared bool) {
	for _, block := range []*Block{m.instances[name], m.configs[name]} {
		if block != nil {
			return m.lineageOf(block), true
		}
	}
	return m.lineageOf(m.configs["default"]), false
}

// Lineage lists the blocks that a name takes a module's settings from, strongest first.
func (c *Config) Lineage(m Module, name string) []*Block {
	l, _ := c.modules[m].lineageFor(name)
	return l.blocks
}

func (c *Config) checkInheritance(m *module, block *Block) error {
	if l := m.lineageOf(block); l.cycle {
		if len(l.blocks) > properties.MaxDepth {
			return fmt.Errorf("%s: base-config chain past the limit of %d links", block.Origin.Place(), properties.MaxDepth)
		}
		var names []string
		for _, each := range l.blocks {
			names = append(names, each.String())
		}
		return fmt.Errorf("%s: base-config cycle in resilience4j.%s: %s; remove a base-config (a block with none inherits configs.default)",
			block.Origin.Place(), m.name, strings.Join(names, " -> "))
	}
	n := block.node.Child("baseconfig")
	_, remote := c.Remote()
	switch {
	case block.Base == "":
	case m.configs[block.Base] == nil && !remote:
		fix := fmt.Sprintf("# define it under resilience4j.%s.configs, or remove this line", m.name)
		if nearest, ok := Nearest(block.Base, m.configNames()); ok {
			fix = n.Line(nearest)
		}
		c.reject(n, fmt.Sprintf("base-config names %s, which resilience4j.%s.configs doesn't have", n.Quoted(), m.name), fix)
	case m.sameNameRule && block.Base == block.Name:
		c.reject(n, "since Resilience4j 2.3 an instance can't have a base-config of its own name",
			"# remove this line: the config of the same name applies by itself")
	}
	return nil
}

// configNames lists the first configs, which is enough to suggest one.
func (m *module) configNames() []string {
	var names []string
	for _, block := range m.blocks[:min(len(m.configs), properties.MaxDepth)] {
		names = append(names, block.Name)
	}
	return names
}
