package span

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
)

// ClientID is the id of the harness's own span in every trace. The mocks know its headers by it.
const ClientID = "b4ea4e47e57c11e7"

// A trace id is its traffic's prefix and then its Seq, so that none has to be stored.
const prefixDigits, seqDigits = 22, 10

// Apps are asked to trace the first requests of a traffic, and about this many of the rest.
const (
	alwaysSampled    = 100
	sampledPerSecond = 200
	sampledPerCount  = 2000
)

// Tracing is what it takes to find the evidence on each request of one traffic. With no Prefix, they carry no trace id.
type Tracing struct {
	Prefix string `json:"prefix,omitempty"`
	// OneIn is how many requests there are for each that the apps are asked to trace.
	OneIn int64 `json:"oneIn,omitempty"`
	// OwnIDs says that the scenario gives some of the requests a trace header itself.
	OwnIDs bool `json:"ownIDs,omitempty"`
	// App is the one that the requests go to, and Subject what the app under test is called.
	App     string `json:"app,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Alone says that nothing else is in flight during any of the requests.
	Alone bool `json:"alone,omitempty"`
	// Breakers are those of each target, if the targets differ in that.
	Breakers [][]string `json:"breakers,omitempty"`
}

// NewTracing has every request traced.
func NewTracing() Tracing {
	var random [prefixDigits / 2]byte
	_, _ = rand.Read(random[:])
	// Some tracers would cut an id that starts with zeros down to 64 bits.
	random[0] |= 0x10
	return Tracing{Prefix: hex.EncodeToString(random[:]), OneIn: 1}
}

// Thinned spares the apps the cost of tracing all of a load with this top rate, or this count.
func (t Tracing) Thinned(rate float64, count int64) Tracing {
	t.OneIn = int64(max(1, math.Ceil(rate/sampledPerSecond), math.Ceil(float64(count)/sampledPerCount)))
	return t
}

// Sampled reports whether the apps are asked to trace a request.
func (t *Tracing) Sampled(seq int64) bool {
	// Taking every nth request would take only some of a mix's targets.
	const golden = 0x9e3779b97f4a7c15
	return t.Prefix != "" && (t.OneIn <= 1 || seq < alwaysSampled || uint64(seq)*golden < math.MaxUint64/uint64(t.OneIn))
}

// ID is a request's trace id.
func (t *Tracing) ID(seq int64) string { return string(t.appendID(nil, seq)) }

func (t *Tracing) appendID(out []byte, seq int64) []byte {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], uint64(seq))
	return hex.AppendEncode(append(out, t.Prefix...), number[len(number)-seqDigits/2:])
}

// AppendHeaders writes a request's header lines in W3C's form and in B3's.
func (t *Tracing) AppendHeaders(out []byte, seq int64) []byte {
	if t.Prefix == "" {
		return out
	}
	sampled := byte('0')
	if t.Sampled(seq) {
		sampled = '1'
	}
	out = append(t.appendID(append(out, "traceparent: 00-"...), seq), "-"+ClientID+"-0"...)
	out = append(t.appendID(append(append(out, sampled), "\r\nb3: "...), seq), "-"+ClientID+"-"...)
	return append(out, sampled, '\r', '\n')
}

// IsHeader takes a name in canonical form, and reports whether it puts a request into a trace or keeps it out.
func IsHeader(name string) bool {
	return name == "Traceparent" || name == "B3" || strings.HasPrefix(name, "X-B3-")
}

// SplitID undoes ID.
func SplitID(id string) (prefix string, seq int64, ok bool) {
	if len(id) != prefixDigits+seqDigits {
		return "", 0, false
	}
	number, err := strconv.ParseUint(id[prefixDigits:], 16, 64)
	return id[:prefixDigits], int64(number), err == nil
}

// CallerIn finds the trace and the span that made a call, in header lines as a hit has them.
func CallerIn(header string) (trace, caller string) {
	for line := range strings.Lines(header) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "Traceparent":
			_, value, _ = strings.Cut(value, "-")
			fallthrough
		case "B3":
			trace, value, _ = strings.Cut(value, "-")
			caller, _, _ = strings.Cut(value, "-")
		case "X-B3-Traceid":
			trace = value
		case "X-B3-Spanid":
			caller = value
		}
	}
	return trace, caller
}
