// Package replay prepares old traces for a backend, and finds them there again.
package replay

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// Shift moves traces in time. They get new trace ids, since a backend would
// show a span twice if it had it unshifted or shifted by another amount.
func Shift(traces ptrace.Traces, by time.Duration) {
	move := func(t pcommon.Timestamp) pcommon.Timestamp { return pcommon.NewTimestampFromTime(t.AsTime().Add(by)) }
	rename := func(id pcommon.TraceID) pcommon.TraceID {
		sum := sha256.Sum256(binary.BigEndian.AppendUint64(id[:], uint64(by)))
		return pcommon.TraceID(sum[:16])
	}
	for _, root := range tree.Roots(traces) {
		caller, callerSpan := root.TraceID(), root.ParentSpanID()
		root.Walk(func(s *tree.Span) {
			s.SetTraceID(rename(s.TraceID()))
			s.SetStartTimestamp(move(s.StartTimestamp()))
			s.SetEndTimestamp(move(s.EndTimestamp()))
			for _, e := range s.Events().All() {
				e.SetTimestamp(move(e.Timestamp()))
			}
			for _, l := range s.Links().All() {
				// Other programs' traces are not moved.
				relation, _ := l.Attributes().Get(attr.Relation)
				if relation.Str() != attr.Caller && relation.Str() != attr.Native {
					l.SetTraceID(rename(l.TraceID()))
				}
			}
		})
		root.Attributes().PutDouble(attr.Shifted, by.Seconds())
		// The caller's trace stays where it was, so its span can no longer be the parent.
		if !callerSpan.IsEmpty() {
			root.SetParentSpanID(pcommon.SpanID{})
			l := root.Links().AppendEmpty()
			l.SetTraceID(caller)
			l.SetSpanID(callerSpan)
			l.Attributes().PutStr(attr.Relation, attr.Caller)
		}
	}
}
