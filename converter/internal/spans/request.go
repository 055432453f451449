package spans

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
)

func (b *Builder) addRequest(q *join.Request) {
	ref := q.Ref()
	switch r := q.Timing(); {
	case q.IsRequest():
		b.writeRequest(q, b.requestPlace(ref))
	case r.Note != nil:
		b.addWebhookFailure(r)
	default:
		root := b.nodes.ofBlock(r, 0)
		root.addCallsAndNotes(q)
		b.writeNode(root, b.requestPlace(ref), b.requestSpan(ref), 0)
	}
}

// shortestShown is the least time that gets a span with no line of its own.
const shortestShown = 10 * time.Millisecond

// sharesProcess reports whether the request's block is from the process that timed it. The block then knows that process better.
func sharesProcess(q *join.Request) bool {
	return q.Handler != nil && q.Shift() == 0 && serviceOf(q.Handler) == serviceOf(q.Timing())
}

func waitedForHandler(q *join.Request) bool {
	return q.Handler != nil && q.Handler.Start.Add(q.Handler.Block.Offset).Sub(q.Timing().Start) >= shortestShown && sharesProcess(q)
}

func (ns *nodes) layOut(q *join.Request) *node {
	r, shift := q.Timing(), q.Shift()
	root := ns.next()
	root.start, root.end, root.source = r.Start, r.End(), r
	inside := root
	if q.Handler != nil {
		inside = ns.ofBlock(q.Handler, shift)
		root.children = append(root.children, inside)
	}
	if sharesProcess(q) {
		root.source = q.Handler
	}
	if waitedForHandler(q) {
		root.children = append(root.children, &node{name: "before handler", start: root.start, end: inside.start, layer: attr.LayerQueue, source: q.Handler})
	}
	// Longer ones first, since they may hold the shorter.
	longestFirst := slices.Clone(q.Inner)
	slices.SortStableFunc(longestFirst, func(a, b *record.Record) int { return cmp.Compare(b.Length, a.Length) })
	for _, inner := range longestFirst {
		if !join.IsConversion(inner) {
			inside.addBlock(ns.ofBlock(inner, shift))
		}
	}
	root.addCallsAndNotes(q)
	root.addLatencies(q.Facts().Latencies)
	root.settle()
	for _, inner := range q.Inner {
		if join.IsConversion(inner) {
			root.addConversion(ns.ofBlock(inner, shift))
		}
	}
	return root
}

func (n *node) addCallsAndNotes(q *join.Request) {
	for _, c := range q.SortedCalls() {
		shifted := *c
		shifted.Offset += q.Shift()
		n.addCall(&shifted)
	}
	for _, r := range q.Notes {
		n.walk(func(n *node) {
			if r.Note.Kind == record.WebhookFailed && n.item != nil && n.item.Fields.Get("webhook") == r.Note.Webhook && len(n.children) == 0 {
				// The line is written as the call returns, which its trace does not print.
				n.failure = r.Note.Message
				if n.estimated != "" && r.Start > n.start && r.Start <= n.end.Add(truncation) {
					n.end = min(n.end, r.Start)
					n.estimated = ""
				}
			}
		})
	}
	n.settle()
}

func (b *Builder) writeRequest(q *join.Request, at place) {
	f := q.Facts()
	r := q.Timing()
	root := b.nodes.layOut(q)
	id := b.requestSpan(q.Ref())
	s := b.newSpan(root.source, at, id, requestName(f), root.start, root.end)
	s.Kind = ptrace.SpanKindServer
	s.Text(attr.Layer, requestLayer(q))
	describeRequest(s, f)
	if h := q.Handler; h != nil {
		s.Text(attr.ProtocolVersion, strings.TrimSuffix(strings.TrimPrefix(h.Block.Fields.Get("protocol"), "HTTP/"), ".0"))
		s.ListOf(attr.Accept, h.Block.Fields.Get("accept"))
	}
	switch r {
	case q.Audit:
		s.Text(attr.TimedBy, "audit")
		s.Flag(attr.Partial, r.Request.Unfinished)
	case q.HTTP:
		s.Text(attr.TimedBy, "httplog")
	case q.Handler:
		s.Text(attr.TimedBy, "trace")
		s.Flag(attr.Partial, r.Block.Partial)
	default:
		s.Flag(attr.Partial, true)
		s.Text(attr.Estimated, attr.Length)
	}
	b.describeSource(s, r, 0)
	for _, note := range q.Notes {
		details := s.event(note.Note.Kind, note.End())
		details.Text(attr.Webhook, note.Note.Webhook)
		details.Text(attr.Message, note.Note.Message)
	}
	if caller, ok := kube.ParseTraceparent(f.AuditID); ok && at.trace != caller.TraceID {
		s.link(place{caller.TraceID, caller.SpanID}, attr.Caller)
	}
	b.linkBlockers(s, f.Blockers)
	b.writeChildren(root, at.under(id), q.Shift())
	for _, forwarded := range q.Forwarded {
		b.writeRequest(forwarded, at.under(id))
	}
}

// requestLayer blames the queue for a request that priority and fairness turned away.
func requestLayer(q *join.Request) string {
	if q.TurnedAway() {
		return attr.LayerQueue
	}
	return attr.LayerAPIServer
}

// requestName never holds an object's name, so that there are few names.
func requestName(f *join.Facts) string {
	what := f.Resource
	if f.Subresource != "" {
		what += "/" + f.Subresource
	}
	if f.Resource == "" && f.Path != "" {
		first, _, _ := strings.Cut(strings.TrimPrefix(f.Path, "/"), "/")
		what = "/" + first
	}
	if name := strings.TrimSpace(f.Verb + " " + what); len(name) < 128 {
		return cmp.Or(name, "request")
	}
	return "request"
}

func describeRequest(s span, f *join.Facts) {
	s.Text(attr.AuditID, f.AuditID)
	s.Text(attr.Verb, f.Verb)
	s.Text(attr.Group, f.Group)
	s.Text(attr.Resource, f.Resource)
	s.Text(attr.Subresource, f.Subresource)
	s.Text(attr.ObjectNamespace, f.Namespace)
	s.Text(attr.ObjectName, f.Name)
	s.Flag(attr.Streaming, f.Streams())
	s.Text(attr.Method, kube.Method(f.Verb))
	s.Number(attr.StatusCode, f.Status)
	s.Text(attr.Path, f.Path)
	s.Text(attr.Query, f.Query)
	s.Text(attr.User, f.User)
	s.Text(attr.ImpersonatedUser, f.Impersonated)
	s.Text(attr.UserAgent, f.UserAgent)
	s.Text(attr.ClientAddress, f.Client)
	s.Text(attr.PriorityLevel, f.PriorityLevel)
	s.Text(attr.FlowSchema, f.FlowSchema)
	for _, l := range f.Latencies {
		s.millis(attr.LatencyPrefix+l.Name, l.Length)
	}
	if kube.Failed(f.Status) {
		s.fail(strconv.Itoa(f.Status), cmp.Or(f.Error, "status "+strconv.Itoa(f.Status)))
	} else if f.Failed() {
		s.fail(errorType(f.Error), f.Error)
	}
}
