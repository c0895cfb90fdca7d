package runner

import (
	"fmt"
	"slices"

	"github.com/cucumber/godog"

	"github.com/breakertest/breakertest/reports/record"
)

const mostAttachedBytes = 16 << 20

// attachments are what a scenario's steps and hooks gave to godog.Attach.
type attachments struct {
	kept []record.Attachment
	size int
	// step is the latest, and ofStep how many it had.
	step, ofStep int
}

func (a *attachments) add(step int, all []godog.Attachment) {
	a.step, a.ofStep = step, 0
	a.addMore(all)
}

// addMore is for the After hooks, whose context still has the latest step's.
func (a *attachments) addMore(all []godog.Attachment) {
	for _, one := range all[min(a.ofStep, len(all)):] {
		if a.size+len(one.Body) > mostAttachedBytes {
			one.MediaType, one.Body = "text/plain", fmt.Appendf(nil, "Left out, as a scenario keeps at most %d MB of attachments.", mostAttachedBytes>>20)
		}
		a.size += len(one.Body)
		a.kept = append(a.kept, record.Attachment{Step: a.step, Name: one.FileName, MediaType: one.MediaType, Body: slices.Clone(one.Body)})
	}
	a.ofStep = len(all)
}
