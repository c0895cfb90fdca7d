package properties

// Input past one of these limits is refused. docs/explain.md states them.
const (
	maxFileBytes = 8 << 20
	// maxFiles bounds both the files read and the imports named.
	maxFiles     = 200
	maxDocuments = 1000
	maxProfiles  = 100
	// MaxKeys bounds a file's keys and list items with YAML aliases expanded.
	MaxKeys = 1_000_000
	// bytesPerKey makes a long text count as several keys, so that aliases can't multiply it either.
	bytesPerKey = 64
	// MaxDepth bounds the nesting of keys and the length of a chain of references.
	MaxDepth = 100
	// maxPlaceholders bounds those of one value, and maxExpandedBytes what all of them add.
	maxPlaceholders  = 1000
	maxExpandedBytes = 16 << 20
)
