package bootjar

import "fmt"

// JREImage names one that runs classes of a Java release: a long-term release where there is one, and 21 at the least.
func JREImage(release int) string {
	for _, longTerm := range []int{21, 25} {
		if release <= longTerm {
			release = longTerm
			break
		}
	}
	return fmt.Sprintf("eclipse-temurin:%d-jre", release)
}
