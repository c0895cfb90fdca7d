package springconfig

// Input past one of these limits is refused. docs/explain.md states them.
const (
	maxFileBytes = 8 << 20
	maxFiles     = 200
	maxProfiles  = 100
	// maxKeys counts a file's keys and list items, with YAML aliases expanded.
	maxKeys = 1_000_000
	// maxDepth bounds the nesting of keys and the length of placeholder and base-config chains.
	maxDepth = 100
	// maxExpandedBytes bounds what placeholders add to all values together.
	maxExpandedBytes = 16 << 20
	// maxFilters bounds the filters of all routes together, since default filters multiply.
	maxFilters = 1_000_000
)
