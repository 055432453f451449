package fact

import (
	"strconv"
	"time"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// WriterOf returns the process that logged a span. Source is the nearest span with a line of its own.
func WriterOf(s, source *tree.Span) Writer {
	return NewWriter(s.Service(), s.ResourceText(attr.ServiceInstance), s.ResourceText(attr.Node), s.ResourceText(attr.Member), source.Text(attr.File))
}

// LineOf cites a span by the line of source, the nearest span that has one.
func LineOf(s, source *tree.Span) Line {
	return Line{Source: source.Source(), Quote: source.Text(attr.Quote), TraceID: s.TraceID().String(), SpanID: s.SpanID().String()}
}

// eventKinds lists the events, which are spans and facts at once.
var eventKinds = map[string]Kind{
	attr.SlowSync: SlowSync, attr.LateHeartbeat: LateHeartbeat, attr.LeaderChange: Election, attr.Defragment: Defragmented,
	attr.ProcessStart: Started, attr.LeaseLost: LeaseLost, attr.Throttled: Throttled,
}

// FromTree returns the facts in a trace: the event that it is, a jump of the clock, and the first error that says something.
func FromTree(root *tree.Span) (facts []Fact) {
	if kind, ok := eventKinds[root.Text(attr.Event)]; ok {
		return []Fact{fromEvent(kind, root)}
	}
	if root.Has(attr.Event) || root.Has(attr.Outcome) {
		return nil // the errors of webhooks and of reconciles are read from their lines
	}
	var jumped, failed bool
	root.WalkWithSource(func(s, source *tree.Span) {
		if !jumped && s.Has(attr.ClockJump) {
			jumped = true
			facts = append(facts, fromJump(s, source))
		}
		if failed || !s.Failed() {
			return
		}
		if f, ok := Read(InError, s.Status().Message()); ok {
			failed = true
			f.Time, f.Writer, f.Line = s.End(), WriterOf(s, source), LineOf(s, source)
			f.Length = s.Duration()
			facts = append(facts, f)
		}
	})
	return facts
}

func fromEvent(kind Kind, s *tree.Span) Fact {
	// An instant's span is a nanosecond long, so that backends draw it.
	length := s.Duration().Truncate(time.Microsecond)
	f := Fact{Kind: kind, Time: s.Start().Add(length), Length: length, Count: 1, Writer: WriterOf(s, s), Line: LineOf(s, s)}
	switch kind {
	case Election:
		f.Subject, f.Former = s.Text(attr.Leader), s.Text(attr.FormerLeader)
		f.Term, _ = strconv.Atoi(s.Text(attr.Term))
	case LeaseLost:
		f.Subject, f.Failure = s.Text(attr.Lease), FailureOf(s.Status().Message())
	case Throttled:
		f.Subject = s.Text(attr.Resource)
	}
	return f
}

// fromJump gives the time that the wall clock skipped. A clock that went back skipped none.
func fromJump(s, source *tree.Span) Fact {
	skipped := max(time.Duration(s.Number(attr.ClockJump)*float64(time.Millisecond)), 0)
	return Fact{Kind: ClockJumped, Time: s.End().Add(skipped), Length: s.Duration() + skipped, Count: 1, Writer: WriterOf(s, source), Line: LineOf(s, source)}
}
