package episode

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// This file reads the requests and the waits out of a trace.

// shortestWait is the least that etcd logs.
const shortestWait = 100 * time.Millisecond

// reading is one trace, while it is read.
type reading struct {
	root    *tree.Span
	request *Request
	waits   []*Wait
}

// Read returns what a trace shows: its request, or nil if that was neither slow nor failed, and its waits for the datastore.
func Read(root *tree.Span, slow time.Duration) (*Request, []*Wait) {
	if root.IsCall() && !root.Has(attr.RangeEnd) {
		// It cannot be a large read, so it stands for no request.
		r := reading{root: root, request: &Request{}}
		r.addCall(root, nil)
		return nil, r.waits
	}
	r := reading{root: root, request: describe(root)}
	q := r.request
	root.Walk(r.measure)
	// A stream that shows no wait is long by design, however it came to be kept.
	if root.Has(attr.Streaming) && len(root.Children) == 0 {
		q.Slowness = 0
	}
	remarkable := q.Slowness >= slow || q.Failed
	if remarkable && !root.IsCall() {
		locate(q, root)
	}
	r.visit(root, root, nil)
	switch layer := root.Text(attr.Layer); {
	case root.IsCall():
		return r.largeRead(), r.waits
	case remarkable && (root.IsRequest() || layer == attr.LayerStorage || layer == attr.LayerWebhook):
		return q, r.waits
	}
	return nil, r.waits
}

func describe(root *tree.Span) *Request {
	q := &Request{
		Interval: intervalOf(root), Slowness: root.Slowness(), Name: root.Name(), Object: root.Object(),
		Verb: root.Text(attr.Verb), Group: root.Text(attr.Group), Resource: root.Text(attr.Resource),
		Subresource: root.Text(attr.Subresource), Annotated: root.Has(attr.LatencyPrefix + "total"),
		Local: root.Has(attr.LatencyPrefix+"etcd") || root.Has(attr.LatencyPrefix+"serialize-response-object"),
		User:  root.Text(attr.User), Client: root.Client(), Level: root.Text(attr.PriorityLevel),
		Status: int(root.Number(attr.StatusCode)), Error: root.Status().Message(), Failed: root.Failed(),
		Background: !root.IsRequest(), Place: Unaccounted, Server: fact.WriterOf(root, root), Line: fact.LineOf(root, root),
	}
	if q.Background {
		q.Group, q.Resource = kube.ResourceOfKey(cmp.Or(root.Text(attr.Key), root.Text(attr.FieldPrefix+"key")))
	}
	if jump := root.Number(attr.ClockJump); jump > 0 {
		q.End = q.End.Add(time.Duration(jump * float64(time.Millisecond)))
	}
	return q
}

func intervalOf(s *tree.Span) Interval { return Interval{s.Start(), s.End()} }

func (r *reading) measure(s *tree.Span) {
	q := r.request
	count, written := numberField(s, attr.FieldPrefix+"count"), numberField(s, attr.FieldPrefix+"size")
	q.Objects = max(q.Objects, count, int(s.Number(attr.DBRows)))
	q.Bytes = max(q.Bytes+int(s.Number(attr.ResponseBytes)), written)
	q.Traced = q.Traced || s.Has(attr.BlockID)
	if s.Name() == "WatchList" {
		q.Verb = "list"
	}
	// Encoding a custom resource may call its conversion webhook.
	if kube.OnlyComputes(s.Name()) && kube.IsBuiltInGroup(q.Group) && !s.IsCall() && s.Text(attr.Layer) != attr.LayerEtcd && s.Duration() > q.Computing.Length {
		q.Computing = Step{s.Name(), s.Duration()}
	}
}

// numberField reads a field of a Trace block, or gives 0.
func numberField(s *tree.Span, key string) (n int) {
	if text := s.Text(key); text != "" { // Atoi would allocate an error for nearly every span
		n, _ = strconv.Atoi(text)
	}
	return n
}

// largeRead makes a list of a large read that joined no request. With only etcd's log, its key is all that names it.
func (r *reading) largeRead() *Request {
	q := r.request
	if !r.isLargeRead(r.root) || r.root.Duration()-raftTime(r.root) < shortestWait {
		return nil
	}
	q.Verb, q.Name, q.Place, q.Spent = "list", "a read", InStore, q.Slowness
	return q
}

func (r *reading) isLargeRead(call *tree.Span) bool {
	return call.Has(attr.RangeEnd) && (r.request.Objects >= kube.ManyObjects || r.request.Bytes >= kube.ManyBytes)
}

func (r *reading) visit(s, source, parent *tree.Span) {
	if s.Has(attr.File) {
		source = s
	}
	switch {
	case s.IsCall():
		r.addCall(s, parent)
		return
	case s.Text(attr.Layer) == attr.LayerWebhook:
		return
	case r.isStoreWait(s):
		r.addWait(&Wait{
			Interval: intervalOf(s), Side: ClientSide, Name: r.root.Name(), Key: r.root.Object(), Failed: s.Failed() || r.root.Failed(),
			Rough: s.Text(attr.Estimated) == attr.Position, Writer: fact.WriterOf(s, source), Line: fact.LineOf(s, source),
		})
	}
	for _, child := range s.Children {
		r.visit(child, source, s)
	}
}

// isStoreWait reports whether a span is the apiserver's wait for one call.
func (r *reading) isStoreWait(s *tree.Span) bool {
	q, name := r.request, s.Name()
	switch {
	case q.Place == InConversion:
		return false // it happens inside a read
	case name == "List(recursive=false) etcd3", name == kube.RevisionProbe, kube.AccessOf("", name) == kube.Write:
		return true
	case q.Place == InEncryption, q.Place == InCache:
		return false // those happen inside a read
	case !s.Has(attr.WaitsOnEtcd) && name != "etcd":
		return false
	case s == r.root:
		return true
	case q.IsList(), q.Verb == "deletecollection", strings.HasPrefix(name, "List"):
		return false // a list's own reading may be all of its time
	}
	// Other work may have followed a read whose end is only a bound.
	return s.Text(attr.Estimated) != attr.EndAtMost || q.Verb == "get"
}

func (r *reading) addCall(s, parent *tree.Span) {
	w := &Wait{
		Interval: intervalOf(s), Side: EtcdSide, Name: s.Service() + " " + s.Name(), Key: s.Text(attr.Key), Failed: s.Failed(),
		Rough: s.Has(attr.Estimated) || s.Has(attr.ClockJump), Raft: raftTime(s), Writer: fact.WriterOf(s, s), Line: fact.LineOf(s, s),
	}
	switch {
	case s.Service() == fact.Kine:
		w.Side = SQLSide
	case s.Name() == "compact", s.Name() == "defragment":
		return // upkeep that sleeps between its batches, or that has an event of its own
	case r.isLargeRead(s):
		w.End = w.Start.Add(w.Raft) // the rest is its own doing
	}
	for _, step := range s.Children {
		// Reading many values takes time of its own, and may need the disk.
		isBulk := s.Has(attr.RangeEnd) && step.Name() != "get authentication metadata"
		if kube.OnlyComputes(step.Name()) && !isBulk && step.Duration() > w.Computing.Length {
			w.Computing = Step{step.Name(), step.Duration()}
		}
	}
	if parent != nil && kube.AccessOf("", parent.Name()) == kube.Write && !s.Has(attr.ApplyOnly) {
		w.Measured, w.Outside = true, parent.Duration()-s.Duration()
	}
	r.addWait(w)
}

func raftTime(call *tree.Span) (d time.Duration) {
	for _, step := range call.Children {
		if kube.WaitsForRaft(step.Name()) {
			d += step.Duration()
		}
	}
	return d
}

func (r *reading) addWait(w *Wait) {
	if w.Length() < shortestWait {
		return
	}
	r.waits = append(r.waits, w)
	if w.Length() > r.request.StoreWait.Length() {
		r.request.StoreWait = w.Interval
	}
}
