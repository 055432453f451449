package otlp

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// nativeAuditID is on the apiserver's spans of handlers and storage from 1.26, and on that of the whole request from 1.34.
const nativeAuditID = "audit-id"

// native is a span that an apiserver made of a request, or of a part of one.
type native struct {
	nativeHead
	auditID string
}

// nativeHead has a fixed size when it is packed.
type nativeHead struct {
	Trace           pcommon.TraceID
	Span            pcommon.SpanID
	Start, End      record.Time
	Streams, Failed bool
	// Met means that a tree of kubelag's is of the same request.
	Met bool
}

func nativeOf(s *tree.Span) native {
	// The names differ between versions of the HTTP conventions.
	uri := cmp.Or(s.Text("http.target"), s.Text(attr.Path)+"?"+s.Text(attr.Query))
	status := max(s.Number("http.status_code"), s.Number(attr.StatusCode))
	head := nativeHead{
		Trace: s.TraceID(), Span: s.SpanID(), Start: startOf(s), End: endOf(s),
		Streams: kube.ParseURI(uri).Streams(), Failed: kube.Failed(int(status)),
	}
	return native{head, kube.ShortAuditID(s.Text(nativeAuditID))}
}

// nativeTag begins a packed native span. No protobuf message begins with it.
const nativeTag = 0

func (n *native) pack() []byte {
	data, _ := binary.Append([]byte{nativeTag}, binary.LittleEndian, n.nativeHead) // its size is fixed
	return append(data, n.auditID...)
}

func unpackNative(data []byte) (n native, err error) {
	size, err := binary.Decode(data[1:], binary.LittleEndian, &n.nativeHead)
	n.auditID = string(data[1+size:])
	return n, err
}

func (n *native) length() time.Duration { return n.End.Sub(n.Start) }

// overlaps allows for a Trace block's times, which are cut to milliseconds.
func (n *native) overlaps(start, end record.Time) bool {
	const slack = 3 * time.Millisecond
	return n.Start <= end.Add(slack) && start <= n.End.Add(slack)
}

// NativeCounts says what became of the requests that have native spans.
type NativeCounts struct {
	Requests, Linked int64
	// Missed counts those that were slow or failed and have no tree. Longest and LongestTrace are of the longest of them.
	Missed       int64
	Longest      time.Duration
	LongestTrace string
}

// addNative keeps one span for each request: the outermost, which starts first.
func (m *Merger) addNative(n native) {
	known := m.natives[n.auditID]
	if slices.ContainsFunc(known, func(k *native) bool { return k.Trace == n.Trace && k.overlaps(n.Start, n.End) }) {
		return
	}
	if len(known) == maxRivals {
		m.retire(known[0])
		known = known[1:]
	}
	m.natives[n.auditID] = append(known, &n)
	m.Natives.Requests++
	m.bytes += entryBytes
}

func (m *Merger) forgetNatives(now record.Time) {
	for id, known := range m.natives {
		m.natives[id] = slices.DeleteFunc(known, func(n *native) bool {
			over := m.dueAt(n.End) < now
			if over {
				m.retire(n)
			}
			return over
		})
		if len(m.natives[id]) == 0 {
			delete(m.natives, id)
		}
	}
}

func (m *Merger) retire(n *native) {
	m.bytes -= entryBytes
	troubled := n.Failed || !n.Streams && n.length() >= m.Slow
	if n.Met || !troubled {
		return
	}
	c, trace := &m.Natives, n.Trace.String()
	c.Missed++
	if cmp.Or(cmp.Compare(n.length(), c.Longest), cmp.Compare(trace, c.LongestTrace)) > 0 {
		c.Longest, c.LongestTrace = n.length(), trace
	}
}

// Links holds the native span of each of some request spans.
type Links map[pcommon.SpanID]spanKey

// NativeLinks finds the native spans of the requests in a tree. A client may send
// one audit id with many requests, so a request that several fit gets none.
func (m *Merger) NativeLinks(root *tree.Span) Links {
	links := Links{}
	root.Walk(func(s *tree.Span) {
		if !s.IsRequest() || !s.Has(attr.AuditID) {
			return
		}
		var fitting []*native
		for _, n := range m.natives[kube.ShortAuditID(s.Text(attr.AuditID))] {
			if n.overlaps(startOf(s), endOf(s)) {
				n.Met = true
				fitting = append(fitting, n)
			}
		}
		if len(fitting) == 1 {
			links[s.SpanID()] = spanKey{fitting[0].Trace, fitting[0].Span}
		}
	})
	return links
}

// AddTo gives their links to the spans of a batch, unless they have them.
func (l Links) AddTo(traces ptrace.Traces) {
	if len(l) == 0 {
		return
	}
	for _, s := range spansOf(traces) {
		to, found := l[s.SpanID()]
		if !found {
			continue
		}
		s.Links().RemoveIf(func(old ptrace.SpanLink) bool { return relationOf(old) == attr.Native })
		link := s.Links().AppendEmpty()
		link.SetTraceID(to.trace)
		link.SetSpanID(to.span)
		link.Attributes().PutStr(attr.Relation, attr.Native)
	}
}

func relationOf(link ptrace.SpanLink) string {
	if relation, ok := link.Attributes().Get(attr.Relation); ok {
		return relation.Str()
	}
	return ""
}
