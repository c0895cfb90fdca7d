package steps

import (
	"regexp"
	"slices"
	"strings"

	"github.com/breakertest/breakertest/steps/internal/runner"
)

type rewrite struct {
	from *regexp.Regexp
	to   string
}

func rewrites(pairs ...string) (all []rewrite) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, rewrite{regexp.MustCompile(pair[0]), pair[1]})
	}
	return all
}

func rewritten(text string, by []rewrite) string {
	for _, r := range by {
		text = r.from.ReplaceAllString(text, r.to)
	}
	return text
}

// units are other spellings of a step's numbers and measures.
var units = rewrites(
	`(\d) ?(?:milliseconds?|millis|msecs?|ms)\b`, "${1}ms",
	`(\d) ?(?:seconds?|secs?|s)\b`, "${1}s",
	`(\d) ?(?:minutes?|mins?)\b`, "${1}m",
	`(\d) ?hours?\b`, "${1}h",
	`(\d) ?(?:percent\b|%)`, "$1%",
	`\b(\d{1,3}),(\d{3}) (requests|rps|per second)`, "$1$2 $3",
	`(\d) ?(?i:rps\b|(?:req|reqs|requests?) ?/ ?s(?:ec|econd)?\b|requests? (?:a second|per sec\b))`, "$1 requests per second",
	`\b(?:p\((\d[\d.]*)\)|P(\d[\d.]*)|(\d[\d.]*)(?:th|st|nd|rd) percentile(?: of)?)`, "p$1$2$3",
	`\bresponse times?\b`, "latency",
	`^(?:the )?median\b`, "p50",
)

func plainUnits(text string) string { return rewritten(text, units) }

const (
	mockWords = `^((?:instance \d+ of )?"[^"]+"(?: on "[^"]+")?) `
	isWords   = ` (?:is|stays|should be|must be) `
	lessWords = `(?:below|under|less than|lower than|<)`
)

// phrases are sentences that can mean only one of ours.
var phrases = rewrites(
	`^I (?:wait|sleep|pause)(?: for)? (\d\S*)$`, "I wait $1",
	`^(?:the )?(?:error|failure) rate`+isWords+lessWords+` ([\d.]+%)$`, "less than $1 of requests failed",
	`^(?:the )?(?:error|failure) rate`+isWords+`(?:at most ([\d.]+%)|(0%))$`, "at most $1$2 of requests failed",
	`^(?:there (?:are|were) )?no (?:errors|failures|failed requests)$`, "no request failed",
	`^(?:all|every) requests? succeed(?:s|ed)?$`, "no request failed",
	`^all (?:the )?(response|request|stream)s `, "every $1 ",
	`^(?:the )?(?:throughput|request rate)`+isWords+`at least ([\d.]+)(?: requests)? per second$`, "at least $1 requests per second succeeded",
	`^(?:the )?max(?:imum)? `, "max ",
	`^(?:the )?(p[\d.]+)`+isWords, "$1 latency is ",
	`^(?:the )?(p[\d.]+|max) (?:time to first byte|TTFB)\b`, "$1 time to first byte",
	`^(?:the )?((?:p[\d.]+|max) (?:latency|time to first byte))`+isWords+lessWords+` `, "$1 is below ",
	mockWords+`(?:was|is|has been) called ((?:at least |at most |exactly )?\d+) times?$`, "$1 received $2 requests",
	mockWords+`(?:was|is|has been) called (at least |at most |exactly )?once$`, "$1 received ${2}1 request",
	mockWords+`(?:was|is|has) (?:never|not) (?:been )?called$`, "$1 received 0 requests",
)

var quotedWords = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// reword gives a step in the words of a built-in sentence, with its qualifiers taken off, as far as it can.
func (v *vocabulary) reword(text string) (string, runner.Scope) {
	rest, replicas := cutReplicas(text)
	if rest, scope := cutScope(rest); rest != text {
		scope.Replicas = replicas
		if plain := v.plain(rest); v.find(plain) != nil {
			return plain, scope
		}
	}
	return v.plain(text), runner.Scope{}
}

func (v *vocabulary) plain(text string) string {
	// Such a sentence's text may have quotes inside, so only its opening words are known to be outside them.
	if sentence := v.find(text); sentence != nil && strings.Contains(sentence.Pattern.String(), `(".*")`) {
		opening, _, _ := strings.Cut(text, `"`)
		return rewritten(plainUnits(opening), phrases) + text[len(opening):]
	}
	var plain strings.Builder
	quoted := quotedWords.FindAllString(text, -1)
	for i, between := range quotedWords.Split(text, -1) {
		if plain.WriteString(plainUnits(between)); i < len(quoted) {
			plain.WriteString(quoted[i])
		}
	}
	return rewritten(plain.String(), phrases)
}

func (v *vocabulary) find(text string) *runner.Sentence {
	for i := range v.sentences {
		if v.sentences[i].Pattern.MatchString(text) {
			return &v.sentences[i]
		}
	}
	return nil
}

// hints lead from the terms of k6, Gatling and WireMock to the sentence for the same job. The first that matches counts.
var hints = rewrites(
	`(?i)\b(log ?in|logs? in|sign(s|ed)? in|authenticat|extract|saveAs|correlat)`, `each user first sends "POST /login" and keeps JSON "token"`,
	`(?i)\b(feed|csv|SharedArray|test data)`, `users from "users.csv"`,
	`(?i)\b(think time|pacing|pauses?|sleeps?)\b`, `requests are sent 200ms apart`,
	`(?i)\b(breaking point|breakpoint|capacity|stress|saturat|until)`, `I raise the rate to "GET /api/ai/chat" until p99 is above 100ms`,
	`(?i)\b(stages?|spike|ramps? (up|down)|ramp-?(up|down))\b`, `I send the mix in stages:`,
	`(?i)\b(arrival rate|users per second|constantUsersPerSec|constant (rate|load))`, `I send 200 requests per second for 2s to "GET /api/ai/chat"`,
	`(?i)\b(at once|atOnceUsers|simultaneous)`, `I send 30 requests at once to "GET /api/ai/chat"`,
	`(?i)\b(VUs?|virtual users?|concurrent users?|threads|iterations|\d+ users)\b`, `I send 100 requests from 4 clients to "GET /api/ai/chat"`,
	`(?i)\b(weights?|weighted|randomSwitch|of (the )?traffic)\b`, `the traffic mix is:`,
	`(?i)\b(thresholds? (is|are)|SLOs?|SLAs?)\b`, `the mix meets:`,
	`(?i)\b(first byte|first token|ttfb|http_req_waiting)\b`, `p95 time to first byte is below 300ms`,
	`(?i)\b(average|mean|avg|http_req_duration)\b`, `p99 latency of responses with status 200 is below 250ms`,
	`(?i)\b(error rate|success rate|http_req_failed|failed requests|successful requests|KO)\b`, `at most 2% of requests failed`,
	`(?i)\b(throughput|http_reqs)\b`, `at least 150 requests per second succeeded`,
	`(?i)\bchecks?\b.*\bstatus\b`, `every response has status 503`,
	`(?i)\b(verify|verified|called|invoked)\b`, `"ai-service" received 0 requests`,
	`(?i)^".*(\bprobability|\bchance|% of the time|\.\d+% of)`, `"ai-service" answers 500 with a chance of 0.5%`,
	`(?i)^".*\b(SSE|server-sent|chunk)`, `"ai-service" streams 20 events 100ms apart`,
	`(?i)^".*\b(delay|latency|slow)`, `"ai-service" answers 200 after 2s`,
	`(?i)^".*(reset|drops)`, `"ai-service" resets connections`,
	`(?i)^".*\b(times? out|never (answers|responds))`, `"ai-service" hangs`,
	`(?i)\b(stub|stubbed|willReturn)\b`, `"ai-service" answers 200 after 2s`,
)

func suggest(text string) string {
	text = quotedWords.ReplaceAllString(text, `""`)
	for _, hint := range hints {
		if hint.from.MatchString(text) {
			return hint.to
		}
	}
	return ""
}
