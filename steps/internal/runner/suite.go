package runner

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/breakertest/breakertest/reports/record"
)

// suite names all the scenarios that a shard was cut from, so that a merge can tell whether its shards make a whole.
type suite struct {
	digest string
	size   int
}

// suiteOf leaves out files' paths, which differ between checkouts, and secrets, which a digest would let one guess at.
func suiteOf(options Options, scenarios []*BoundScenario) suite {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", options.Without)
	for _, overlay := range options.Overlays {
		fmt.Fprintf(digest, "%q", record.Redacted(strings.ReplaceAll(overlay, "\r", "")))
	}
	for _, s := range scenarios {
		fmt.Fprintf(digest, "%q", record.Redacted(s.Source))
	}
	return suite{fmt.Sprintf("%x", digest.Sum(nil)[:6]), len(scenarios)}
}
