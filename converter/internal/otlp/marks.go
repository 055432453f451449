package otlp

import (
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// mark is one way to know a span again. Two spans are of the same work if they
// have a mark with one key, and those overlap in time. Ids alone would not do:
// they change with the cluster's name, and with the logs that were at hand.
type mark struct {
	key        string
	start, end record.Time
	// root means that the span is the top of its tree, and byID that the key is its id.
	root, byID bool
}

func idKey(id pcommon.SpanID) string { return "id " + id.String() }

// marksOf marks the spans of a tree that could be the top of another.
func marksOf(root *tree.Span) (marks []mark) {
	root.Walk(func(s *tree.Span) {
		if s != root && !standsAlone(s) {
			return
		}
		exact := mark{start: startOf(s), end: endOf(s), root: s == root}
		// Another run may have corrected the clock otherwise.
		near := mark{start: exact.start.Add(-join.MaxSkew), end: exact.end.Add(join.MaxSkew), root: exact.root}
		byID := near.with(idKey(s.SpanID()))
		byID.byID = true
		marks = append(marks, byID)
		switch {
		case s.IsRequest() && s.Has(attr.AuditID):
			marks = append(marks, exact.with("request "+kube.ShortAuditID(s.Text(attr.AuditID))))
		case s.Has(attr.BlockID):
			marks = append(marks, near.with("block "+s.Text(attr.BlockID)))
		case s.Has(attr.EtcdTraceID):
			marks = append(marks, near.with("call "+s.Text(attr.EtcdTraceID)))
		case (s.IsCall() || s.Has(attr.Event)) && s.Duration()%time.Millisecond > time.Nanosecond:
			// Such a length is as good as an id. An instant's, or a round one, is not.
			marks = append(marks, near.with(fmt.Sprintf("length %q %q %d", s.Name(), s.Object(), s.Duration())))
		default:
			marks = append(marks, exact.with(fmt.Sprintf("start %q %q %d", s.Name(), s.Object(), exact.start)))
		}
	})
	return marks
}

func (m mark) with(key string) mark {
	m.key = key
	return m
}

func (m mark) overlaps(other mark) bool { return m.start <= other.end && other.start <= m.end }
