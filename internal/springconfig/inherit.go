package springconfig

import (
	"cmp"
	"slices"
	"time"

	"github.com/breakertest/breakertest/internal/properties"
)

// settings reads one name's values along its lineage.
type settings struct {
	blocks []*Block
	// codeDoubt applies to every value, and defaultDoubt to those that no block sets.
	codeDoubt, defaultDoubt string
}

func (c *Config) settingsFor(m Module, name string) settings {
	l, declared := c.modules[m].lineageFor(name)
	return settings{l.blocks, c.Java.doubt(m, name, declared), cmp.Or(l.doubt, c.remoteDoubt())}
}

func (s settings) blockWith(key string) int {
	return slices.IndexFunc(s.blocks, func(b *Block) bool {
		_, ok := b.values[key]
		return ok
	})
}

// downTo drops the blocks that are weaker than the one that sets a key.
func (s settings) downTo(key string) settings {
	if at := s.blockWith(key); at >= 0 {
		s.blocks, s.defaultDoubt = s.blocks[:at+1], ""
	}
	return s
}

// only keeps just the block that sets a key.
func (s settings) only(key string) settings {
	if at := s.blockWith(key); at >= 0 {
		s.blocks, s.defaultDoubt = s.blocks[at:at+1], ""
	} else {
		s.blocks = nil
	}
	return s
}

func (s settings) get(key string, fallback bound) Setting[bound] {
	at := s.blockWith(key)
	if at < 0 {
		return byDefault(fallback).Doubted(cmp.Or(s.codeDoubt, s.defaultDoubt))
	}
	block := s.blocks[at]
	setting := block.values[key]
	if block.Section != "instances" {
		setting.Origin.Inherited = block.String()
	}
	return setting.Doubted(s.codeDoubt)
}

func (s settings) text(key, fallback string) Setting[string] {
	setting := s.get(key, bound{text: fallback})
	return properties.WithValue(setting, setting.Value.text)
}

func (s settings) flag(key string, fallback bool) Setting[bool] {
	setting := s.get(key, bound{flag: fallback})
	return properties.WithValue(setting, setting.Value.flag)
}

func (s settings) whole(key string, fallback float64) Setting[int] {
	setting := s.get(key, bound{number: fallback})
	return properties.WithValue(setting, int(setting.Value.number))
}

func (s settings) number(key string, fallback float64) Setting[float64] {
	setting := s.get(key, bound{number: fallback})
	return properties.WithValue(setting, setting.Value.number)
}

func (s settings) duration(key string, fallback time.Duration) Duration {
	setting := s.get(key, bound{duration: fallback})
	return properties.WithValue(setting, setting.Value.duration)
}

func (s settings) list(key string) Setting[[]string] {
	setting := s.get(key, bound{})
	return properties.WithValue(setting, setting.Value.list)
}
