package load

// Share is one sender's part of a Plan: Size requests in a row, from First on, of every Of.
// The zero Share is the whole.
//
// Deprecated: only breakertest itself needs this. It keeps working.
type Share struct{ First, Size, Of int64 }

// Shares divides a plan among at most so many senders. A rate is dealt out request by request, and
// a count by its clients, so that requests that go one after another stay with one sender.
func (p Plan) Shares(senders int) []Share {
	of := int64(senders)
	if !p.paced() {
		of = min(int64(max(p.Clients, 1)), p.Count)
	}
	shares := make([]Share, min(int64(senders), of))
	for i := range shares {
		first, next := int64(i)*of/int64(len(shares)), int64(i+1)*of/int64(len(shares))
		shares[i] = Share{First: first, Size: next - first, Of: of}
	}
	return shares
}

// seq is the Seq, in the whole plan, of the share's nth request.
func (s Share) seq(nth int64) int64 {
	if s.Of == 0 {
		return nth
	}
	return nth/s.Size*s.Of + s.First + nth%s.Size
}

// Among counts the share's requests among the first so many of the plan.
func (s Share) Among(total int64) int64 {
	if s.Of == 0 {
		return total
	}
	return total/s.Of*s.Size + min(max(total%s.Of-s.First, 0), s.Size)
}
