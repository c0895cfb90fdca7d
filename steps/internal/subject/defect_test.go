package subject

import (
	"strings"
	"testing"

	"github.com/breakertest/breakertest/internal/attribution"
	"github.com/breakertest/breakertest/internal/probe"
	"github.com/breakertest/breakertest/reports/record"
)

func TestTheClientsOwnRaceIsNotBlamedOnTheConnection(t *testing.T) {
	race := record.BreakerEvent{Breaker: "cb", Type: "ERROR", Error: `ResourceAccessException: I/O error: Cannot invoke "request(long)" because "this.bodySubscriber" is null`}
	reset := record.BreakerEvent{Breaker: "cb", Type: "ERROR", Error: "ResourceAccessException: I/O error: Connection reset"}
	signs := kindOf(probe.WebMVCGateway).signs
	if ender := signs.Read(race).Ender; ender != record.ByGateway || Defect(race) == "" {
		t.Errorf("the race is ended by %v: %q", ender, Defect(race))
	}
	if ender := signs.Read(reset).Ender; ender != record.ByConnectionFault || Defect(reset) != "" {
		t.Errorf("a reset is ended by %v: %q", ender, Defect(reset))
	}
}

func TestAFallbackIsBlamedOnlyForARequestThatFellBack(t *testing.T) {
	for _, c := range []struct {
		fallback bool
		request  record.Request
		want     string
	}{
		{true, record.Request{Status: 405, Source: record.FromGateway, EndedBy: record.ByConnectionFault}, "does not take a GET"},
		{true, record.Request{Status: 404, Source: record.FromGateway, EndedBy: record.ByOpenBreaker}, "Nothing takes a GET"},
		{true, record.Request{Status: 404, Source: record.FromUpstream, EndedBy: record.ByUpstream}, ""},
		{true, record.Request{Status: 404, Source: record.FromFallback, EndedBy: record.ByUpstream}, ""},
		{true, record.Request{Status: 405, Source: record.FromGateway, EndedBy: record.ByGateway}, ""},
		{false, record.Request{Status: 404, Source: record.FromGateway, EndedBy: record.ByUpstream}, ""},
	} {
		got := UnservedFallback(&attribution.Way{Fallback: c.fallback}, "GET", &c.request)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestOnlyAnEmptyStreamFromAWebMVCGatewayIsOpenToTheRace(t *testing.T) {
	const chunked = "Host: a\nTransfer-Encoding: chunked\n"
	for _, c := range []struct {
		kind probe.Kind
		hit  record.Hit
		want bool
	}{
		{probe.WebMVCGateway, record.Hit{Header: chunked}, true},
		{probe.WebMVCGateway, record.Hit{Header: chunked, Body: "{}"}, false},
		{probe.WebMVCGateway, record.Hit{Header: "Host: a\n"}, false},
		{probe.WebFluxGateway, record.Hit{Header: chunked}, false},
	} {
		if got := (&Subject{kind: kindOf(c.kind)}).StreamsEmptyBody(c.hit); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}
