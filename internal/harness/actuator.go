package harness

import (
	"net/url"
	"strings"
)

// mostReplicas bounds the calls of each poll, which asks every replica.
const mostReplicas = 32

// actuatorURLs reads one address, or one for each replica. It also returns where each is written.
func (r *reader) actuatorURLs(v value) (urls []string, written []value) {
	first := map[string]value{}
	urls = r.list(v, func(item value) string {
		address := r.url(item)
		same := sameSpelling(address)
		if earlier, repeated := first[same]; repeated {
			r.fail(item, "%s is the same actuator as %s; list each replica once", item.key, earlier.key)
		}
		first[same], written = item, append(written, item)
		return address
	})
	if len(urls) == 0 {
		r.fail(v, "%s is empty; give the actuator's URL, or a list with one for each replica", v.key)
	} else if len(urls) > mostReplicas {
		r.fail(v, "%s lists %d replicas, and the limit is %d; test a smaller deployment", v.key, len(urls), mostReplicas)
	}
	return urls, written
}

// sameSpelling is equal for URLs that differ only in how they write one host and port.
func sameSpelling(text string) string {
	address, _ := Address(text)
	parsed, err := url.Parse(text)
	if err != nil {
		return text
	}
	return strings.Replace(address, "//localhost:", "//127.0.0.1:", 1) + parsed.Path
}
