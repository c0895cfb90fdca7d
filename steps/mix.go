package steps

import (
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/reports/record"
	"github.com/breakertest/breakertest/steps/internal/runner"
	"github.com/breakertest/breakertest/targets/load"
)

func loadTestSteps(v *vocabulary) {
	v.Step(`^users from "([^"]+)"$`, usersFrom, doc{
		setUp: true, later: true, definesNames: true, example: `users from "users.csv"`,
		meaning: "A CSV file, relative to the feature, whose first row names the columns. Then {name} in a request's path, headers or body stands for a user's value, and each request goes through the users in turn.",
	})
	v.Step(`^each user first sends "([A-Z]+) (/[^\s"]*)"(?: on "([^"]+)")? and keeps (.+?)(,? with body:)?$`, logsIn, doc{
		later: true, definesNames: true, example: `each user first sends "POST /login" and keeps JSON "token"`, optionalDocString: true,
		meaning: `The value becomes {token}, and is masked. Also header "Set-Cookie" as "cookie", and several joined by and. A closing with body: takes a doc string for this request alone.`,
	})
	v.Step(`^the traffic mix is:$`, mixIs, doc{
		later: true, measures: true, example: `the traffic mix is:`,
		table:   "| share | request           | body             |\n| 80%   | GET /api/users/1  |                  |\n| 20%   | POST /api/ai/chat | {\"prompt\": \"hi\"} |",
		meaning: "Any traffic step can then send to the mix. Shares are percentages or weights. Further columns are name, and header X-Name for any header.",
	})
	v.Step(`^I send (.+) in stages:$`, sendInStages, doc{
		later: true, measures: true, example: `I send the mix in stages:`, table: "| to rate | over |\n| 200     | 10s  |\n| 200     | 1m   |",
		meaning: `One load, whose rate moves steadily from that of the stage before, at first 0, to each stage's own. In place of the mix, write any target, such as "GET /p".`,
	})
	v.Step(`^I raise the rate to (.+?) until (.+)$`, raisesRate, doc{
		later: true, measures: true, example: `I raise the rate to "GET /api/ai/chat" until p99 is above 100ms`,
		meaning: "Finds the highest rate that holds, and what gave way. Also until 1% of requests fail, which is always a limit unless you give another share, or both joined by or. " +
			"It may end in up to 5000 per second, and in holding each rate for 30s. Later steps speak of the rate that held.",
	})
}

const (
	mostInMix = 200
	// longestRound bounds the requests in which a mix has its exact shares, and so how fine they can be.
	longestRound = 1000
)

var requestWords = regexp.MustCompile(`^"?([A-Z]+) +(/[^\s"]*)"?$`)

func mixColumn(heading string) string {
	if start, name, _ := strings.Cut(heading, " "); strings.EqualFold(start, "header") && name != "" {
		return "header " + http.CanonicalHeaderKey(strings.Trim(name, `"`))
	}
	return synonyms([]string{"share", "weight"}, []string{"request"}, []string{"name"}, []string{"body"})(heading)
}

func mixIs(w *words) runner.Action {
	mix := &load.Plan{}
	var shares []string
	w.eachRow("share, request, and optionally name, body and header X-Name", mixColumn, []string{"share", "request"}, func(row cells) {
		target := w.mixTarget(row)
		switch {
		case slices.ContainsFunc(mix.Targets, func(other load.Target) bool { return other.Name == target.Name }):
			w.refuse("two rows are called %q, so their figures could not be told apart; give each its own in a column: name", target.Name)
		case len(mix.Targets) == mostInMix:
			w.refuse("a mix has at most %d requests; use a targets file for more", mostInMix)
		case len(shares) > 0 && strings.HasSuffix(row["share"], "%") != strings.HasSuffix(shares[0], "%"):
			w.refuse("write every share as a percentage, or every one as a weight")
		}
		w.weight(row["share"])
		mix.Targets, shares = append(mix.Targets, target), append(shares, row["share"])
	})
	if w.err == nil {
		mix.Order = w.round(shares)
	}
	if w.err != nil {
		mix = &load.Plan{}
	}
	w.Intent.Mix = mix
	w.Intent.Sets(runner.OfMix, w.step.Line)
	return alreadyDone
}

func (w *words) mixTarget(row cells) load.Target {
	parts := requestWords.FindStringSubmatch(row["request"])
	if parts == nil {
		w.refuse("%q is not a request; write a method in capitals and a path, as in GET /api/users/1", row["request"])
		return load.Target{}
	}
	target := load.Target{Name: row["name"], Method: parts[1], URL: parts[2], Header: http.Header{}, Body: []byte(row["body"])}
	if target.Name == "" {
		target.Name = target.Method + " " + target.URL
	}
	if target.Name == wholeMix || strings.Contains(target.Name, `"`) {
		w.refuse("a request cannot be called %s, or have a quote in its name; rename it", wholeMix)
	}
	for column, value := range row {
		if name, is := strings.CutPrefix(column, "header "); is && value != "" {
			target.Header.Set(name, value)
		}
	}
	w.NoteSecrets(target)
	w.check(load.Plan{Count: 1, Targets: []load.Target{target}}.Check())
	// No older feature has a mix, so in one a name is never meant as it stands.
	if w.Intent.Users == nil {
		w.check(users.Anonymous().Check(target.URL, users.URL))
	}
	w.checkNames(target)
	return target
}

var formBody = regexp.MustCompile(`^[\w.-]+=[^&\s]*(?:&[\w.-]+=[^&\s]*)*$`)

// labelBody gives a JSON or form body its content type, where nothing else does.
func (w *words) labelBody(target *load.Target) {
	whole := w.Intent.Completed(*target)
	if len(target.Body) == 0 || whole.Header.Get("Content-Type") != "" || w.File.Headers.Get("Content-Type") != "" {
		return
	}
	if target.Header = target.Header.Clone(); users.PlaceOfBody(whole) == users.JSON {
		target.Header.Set("Content-Type", "application/json")
	} else if formBody.Match(target.Body) {
		target.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
}

// weight is in tenths.
func (w *words) weight(share string) int {
	tenths := 10 * w.parseNumber(strings.TrimSpace(strings.TrimSuffix(share, "%")))
	if !(tenths >= 1 && tenths <= 1e7) || math.Abs(tenths-math.Round(tenths)) > 1e-6 {
		w.refuse("%q is not a share; write a percentage or a weight above 0, with one decimal at most", share)
		return 1
	}
	return int(math.Round(tenths))
}

// round gives the shortest order that has the shares exactly, with each request spread evenly through it.
func (w *words) round(shares []string) []int {
	weights, total, divisor := make([]int, len(shares)), 0, 0
	for i, share := range shares {
		weights[i] = w.weight(share)
		total += weights[i]
		for rest := weights[i]; rest != 0; {
			divisor, rest = rest, divisor%rest
		}
	}
	// Three thirds are written as 33% each.
	if strings.HasSuffix(shares[0], "%") && (total < 990 || total > 1010) {
		w.refuse("the shares add up to %g%%; make them 100%%, or leave out the %% signs to have weights", float64(total)/10)
	}
	if total/divisor > longestRound {
		w.refuse("these shares come out even only in %d requests, and the limit is %d; round them", total/divisor, longestRound)
		return nil
	}
	order, credit := make([]int, total/divisor), make([]int, len(weights))
	for turn := range order {
		for i, weight := range weights {
			credit[i] += weight
		}
		order[turn] = slices.Index(credit, slices.Max(credit))
		credit[order[turn]] -= total
	}
	return order
}

const mostStages = 1000

func sendInStages(w *words) runner.Action {
	var plan load.Plan
	column := synonyms([]string{"to rate", "rate", "target", "per second"}, []string{"over", "duration"})
	w.eachRow("to rate and over", column, []string{"to rate", "over"}, func(row cells) {
		stage := record.Stage{Rate: w.cellRate(row["to rate"]), Over: w.cellDuration(row["over"])}
		if stage.Rate > 0 {
			w.check(load.Plan{Rate: stage.Rate, Duration: time.Nanosecond}.Check())
		}
		if plan.Stages, plan.Duration = append(plan.Stages, stage), plan.Duration+stage.Over; len(plan.Stages) > mostStages {
			w.refuse("a load has at most %d stages", mostStages)
		}
	})
	w.groups[0] = strings.TrimPrefix(w.groups[0], "requests to ")
	return w.send(plan)
}

var perSecond = regexp.MustCompile(` ?(?:/s|(?:requests )?per second)$`)

func (w *words) cellRate(text string) float64 {
	rate := w.parseNumber(perSecond.ReplaceAllString(plainUnits(text), ""))
	if !(rate >= 0 && rate <= load.MaxRate) {
		w.refuse("%q is not a rate; write from 0 to %d requests per second", text, load.MaxRate)
	}
	return rate
}
