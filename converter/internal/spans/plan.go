package spans

import "github.com/kubelag/kubelag/converter/internal/join"

// Plan is a tree that has been laid out. Any goroutine may write it.
type Plan struct {
	join.Tree
	// Spans is how many it will have.
	Spans int
	root  *node
}

// PlanOf lays out a tree.
func PlanOf(t join.Tree) Plan {
	p := Plan{Tree: t, Spans: 1}
	switch {
	case t.Call != nil:
		p.Spans += len(t.Call.Call.Steps)
	case t.Event != nil && t.Event.RoundTrip() != nil:
		p.Spans += len(tripSteps(t.Event.RoundTrip()))
	case t.Request == nil:
	case t.Request.IsRequest():
		p.root = layOut(t.Request)
	case t.Request.Timing().Note == nil:
		p.root = blockNode(t.Request.Timing(), 0)
		p.root.addCallsAndNotes(t.Request)
	}
	if p.root != nil {
		p.Spans = p.root.count()
	}
	return p
}

func (n *node) count() int {
	count := 1
	for _, c := range n.calls {
		count += 1 + len(c.Call.Steps)
	}
	for _, child := range n.children {
		count += child.count()
	}
	for _, forwarded := range n.forwarded {
		count += forwarded.count()
	}
	return count
}
