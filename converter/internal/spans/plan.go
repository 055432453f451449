package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// Plan is a tree whose spans have been counted. Any goroutine may write it.
type Plan struct {
	join.Tree
	Spans int
}

// PlanOf counts a tree's spans, with as little of the work of writing them as it can.
func PlanOf(t join.Tree) Plan {
	p := Plan{Tree: t, Spans: 1}
	switch {
	case t.Call != nil:
		p.Spans += len(t.Call.Call.Steps)
	case t.Event != nil && t.Event.RoundTrip() != nil:
		p.Spans += len(tripSteps(t.Event.RoundTrip()))
	case t.Request == nil:
	case t.Request.IsRequest():
		p.Spans = countRequest(t.Request)
	case t.Request.Timing().Note == nil:
		p.Spans = countItems(&t.Request.Timing().Block.Item) + countCalls(t.Request.Calls)
	}
	return p
}

func countRequest(q *join.Request) (count int) {
	for _, forwarded := range q.Forwarded {
		count += countRequest(forwarded)
	}
	count += countCalls(q.Calls)
	if len(q.Facts().Latencies) > 0 {
		// Whether an annotation gets a span depends on the room that the others leave.
		new(nodes).layOut(q).walk(func(*node) { count++ })
		return count
	}
	if q.Handler != nil {
		count += countItems(&q.Handler.Block.Item)
	}
	if waitedForHandler(q) {
		count++
	}
	for _, inner := range q.Inner {
		count += countItems(&inner.Block.Item)
	}
	return count + 1
}

func countItems(it *record.Item) int {
	count := 1
	for i := range it.Items {
		count += countItems(&it.Items[i])
	}
	return count
}

func countCalls(calls []*join.Call) (count int) {
	for _, c := range calls {
		count += 1 + len(c.Call.Steps)
	}
	return count
}
