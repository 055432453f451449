package spans

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// addRoundTrip writes a request as its client saw it, up to the headers of the response.
func (b *Builder) addRoundTrip(r *record.Record) {
	trip := r.RoundTrip()
	f := &join.Facts{Target: kube.ParsePath(trip.Path), Request: record.Request{AuditID: trip.AuditID, Status: trip.Status}}
	if trip.Watch {
		f.Target = f.Watching()
	}
	f.Name, f.Verb = f.Target.Name, f.Target.Verb(trip.Method)
	unanswered := r.Event.Opens
	if trip.Status == 0 && !unanswered {
		f.Error = "no response"
	}
	s := b.newRoot(r, r.ID(), requestName(f), r.Start, r.End())
	s.SetKind(ptrace.SpanKindClient)
	s.text(attr.Event, attr.RoundTrip)
	s.text(attr.Layer, attr.LayerClient)
	describeRequest(s, f)
	s.text(attr.ServerAddress, trip.Host)
	s.text(attr.ReconcileID, trip.ReconcileID)
	s.flag(attr.Discovery, trip.Discovery)
	s.flag(attr.Partial, unanswered || trip.Path == "")
	if unanswered {
		s.text(attr.Estimated, attr.Length)
	}
	// The line itself may hold headers, so the quote is made of its harmless fields.
	quoted := *r
	quoted.Quote = fmt.Sprintf("verb=%q url=%q code=%d duration=%s", trip.Method, trip.Path, trip.Status, r.Length)
	b.describeSource(s, &quoted, 0)
	if trip.Served != 0 {
		ref := join.Ref{AuditID: trip.AuditID, Record: trip.Served}
		s.link(b.requestPlace(ref).under(b.requestSpan(ref)), attr.ServedBy)
	}
	b.addTripSteps(r, b.root(r.ID()))
}

// addTripSteps puts the server's time at the end, and the steps of a new connection just before it.
func (b *Builder) addTripSteps(r *record.Record, at place) {
	trip := r.RoundTrip()
	steps := trip.Steps
	if len(steps) == 0 && trip.Served != 0 {
		steps = []record.Item{{Name: attr.ServerProcessing, Length: trip.ServedIn}}
	}
	end := r.End()
	for i, step := range slices.Backward(steps) {
		layer := attr.LayerClient
		if step.Name == attr.ServerProcessing {
			layer = attr.LayerAPIServer
		}
		start := max(end.Add(-step.Length), r.Start)
		s := newSpan(b.spansOf(r, 1), at, childOf(at.parent, i), step.Name, start, end, 2)
		s.text(attr.Layer, layer)
		s.text(attr.Estimated, attr.Position)
		end = start
	}
}
