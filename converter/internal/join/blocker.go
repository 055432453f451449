package join

import (
	"maps"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// This file links a request to the request that it waited behind. Each kind of
// blocker has a file of its own, and links nothing where two rivals fit.

// Blocker is a request that another waited behind.
type Blocker struct {
	Party
	// Kind is a value of attr.BlockerKind. Evidence lists what the logs agree on.
	Kind, Evidence string
	// Key is etcd's, for a conflict and a range. Rows is what the range returned.
	Key  string
	Rows int
	// Level is the priority level. It held LevelRequests, of which Requests were this client's.
	Level                   string
	Requests, LevelRequests int
}

// Party is what a link says of the request that it names.
type Party struct {
	Ref       Ref    `json:"ref"`
	Verb      string `json:"verb,omitempty"`
	User      string `json:"user,omitempty"`
	UserAgent string `json:"user_agent,omitempty"`
	// Sent means that the request is sure to be sent, so a link may name it.
	Sent bool `json:"sent,omitempty"`
}

// blockers remembers the finished requests that a later one may have waited behind.
type blockers struct {
	Writes []write      `json:"writes,omitempty"`
	Ranges []largeRange `json:"ranges,omitempty"`
	Seats  []seat       `json:"seats,omitempty"`
	// Promised holds the requests that a link has named before they were due, and since when.
	Promised map[record.ID]second `json:"promised,omitempty"`
}

// stallsPerBlocker is how many stalls take the memory of one remembered request, with its names.
const stallsPerBlocker = 4

func (b *blockers) count() int {
	return stallsPerBlocker*(len(b.Writes)+len(b.Ranges)+len(b.Seats)) + len(b.Promised)
}

func (b *blockers) forget(before second) {
	for len(b.Writes) > 0 && b.Writes[0].Admitted < before {
		b.Writes = b.Writes[1:]
	}
	b.Ranges = slices.DeleteFunc(b.Ranges, func(r largeRange) bool { return r.Admitted < before })
	maps.DeleteFunc(b.Promised, func(_ record.ID, since second) bool { return since < before })
}

// linkBlockers runs when the requests that are due have their calls, and before they are sent.
func (j *Joiner) linkBlockers() {
	b := &j.Stalls.Blockers
	var due []*Request
	for _, q := range j.Requests {
		if q.Due > j.Now || !q.IsRequest() {
			continue
		}
		due = append(due, q)
		if len(b.Promised) > 0 {
			_, promised := b.Promised[q.Timing().ID()]
			q.Candidate = q.Candidate || promised
		}
	}
	j.linkConflicts(due)
	j.linkRanges(due)
	j.linkLevels(due)
}

// partyOf describes a request as it is now. One that only an audit event or an HTTP line shows may be too quick to be sent.
func (j *Joiner) partyOf(q *Request) Party {
	f := q.Facts()
	kept := q.Candidate || q.Handler != nil || len(q.Calls) > 0
	return Party{Ref: q.Ref(), Verb: f.Verb, User: f.User, UserAgent: f.UserAgent, Sent: kept && j.settings.Sends(Tree{Request: q})}
}

// promise has a request that is still held sent however quick it was, unless a filter drops it.
func (j *Joiner) promise(q *Request) Party {
	p := j.partyOf(q)
	// A part that has yet to arrive would change the request's ids.
	p.Sent = q.Admitted <= j.Now-arrivalWait && j.settings.Sends(Tree{Request: q})
	if !p.Sent {
		return p
	}
	if q.Due <= j.Now {
		q.Candidate = true
		return p
	}
	b := &j.Stalls.Blockers
	if b.Promised == nil {
		b.Promised = map[record.ID]second{}
	}
	b.Promised[p.Ref.Record] = j.Now
	return p
}

// blockedBy links q to a blocker, once, if that is another request and is sent.
func (q *Request) blockedBy(b Blocker) {
	f := q.Facts()
	linked := slices.ContainsFunc(f.Blockers, func(other Blocker) bool { return other.Ref == b.Ref })
	if b.Sent && b.Ref != q.Ref() && !linked && len(f.Blockers) < maxLinks {
		f.Blockers = append(f.Blockers, b)
	}
}
