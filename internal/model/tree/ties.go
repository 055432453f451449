package tree

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/internal/model/attr"
)

// Tie is a reconcile's link to a request that it made.
type Tie struct {
	Request    pcommon.SpanID
	Evidence   string
	Confidence float64
}

// Ties lists the requests of a reconcile, in time order.
func (s *Span) Ties() (ties []Tie) {
	for _, link := range s.Links().All() {
		about := link.Attributes()
		confidence, ok := about.Get(attr.JoinConfidence)
		if ok && text(about, attr.Relation) == attr.Request {
			ties = append(ties, Tie{link.SpanID(), text(about, attr.JoinEvidence), confidence.Double()})
		}
	}
	return ties
}

// Extent is the time that a drawing of a tree must cover. A reconcile's
// requests may lie beyond its lines, which other children never do by much.
func (s *Span) Extent() (start, end time.Time) {
	from, to := s.StartTimestamp(), s.EndTimestamp()
	if s.Has(attr.Outcome) {
		for _, child := range s.Children {
			from, to = min(from, child.StartTimestamp()), max(to, child.EndTimestamp())
		}
	}
	return from.AsTime(), to.AsTime()
}

// heldRequests is how many requests are remembered at least. A reconcile comes soon after its own.
const heldRequests = 2048

// Requests puts requests under the reconciles that made them, for drawing. The zero value is ready to use.
type Requests[T any] struct {
	// held has two generations.
	held [2]map[pcommon.SpanID]noted[T]
}

type noted[T any] struct {
	root *Span
	note T
}

// Add remembers a trace if it is a request, with a note of the caller's.
func (r *Requests[T]) Add(root *Span, note T) {
	if !root.IsRequest() {
		return
	}
	if r.held[0] == nil || len(r.held[0]) == heldRequests {
		r.held[0], r.held[1] = map[pcommon.SpanID]noted[T]{}, r.held[0]
	}
	r.held[0][root.SpanID()] = noted[T]{root, note}
}

// Under returns a copy of a reconcile with the requests that are still remembered
// as its children, and the note of the slowest. Any other trace is returned as it is.
func (r *Requests[T]) Under(root *Span) (whole *Span, slowest T) {
	ties := root.Ties()
	if len(ties) == 0 {
		return root, slowest
	}
	whole = &Span{Span: root.Span, Resource: root.Resource}
	var longest time.Duration
	for _, tie := range ties {
		request, found := r.held[0][tie.Request]
		if !found {
			request, found = r.held[1][tie.Request]
		}
		if !found {
			continue
		}
		whole.Children = append(whole.Children, request.root)
		if request.root.Duration() > longest {
			longest, slowest = request.root.Duration(), request.note
		}
	}
	return whole, slowest
}
