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
	s.Kind = ptrace.SpanKindClient
	s.Text(attr.Event, attr.RoundTrip)
	s.Text(attr.Layer, attr.LayerClient)
	describeRequest(s, f)
	s.Text(attr.ServerAddress, trip.Host)
	s.Text(attr.ReconcileID, trip.ReconcileID)
	s.Flag(attr.Discovery, trip.Discovery)
	s.Flag(attr.Partial, unanswered || trip.Path == "")
	if unanswered {
		s.Text(attr.Estimated, attr.Length)
	}
	// The line itself may hold headers, so the quote is made of its harmless fields.
	quoted := *r
	quoted.Quote = fmt.Sprintf("verb=%q url=%q code=%d duration=%s", trip.Method, trip.Path, trip.Status, r.Length)
	b.describeSource(s, &quoted, 0)
	if trip.Served != 0 {
		ref := join.Ref{AuditID: trip.AuditID, Record: trip.Served}
		s.link(b.requestRoot(ref), attr.ServedBy)
	}
	b.addTripSteps(r, b.root(r.ID()))
}

// addTripSteps puts the server's time at the end, and the steps of a new connection just before it.
func (b *Builder) addTripSteps(r *record.Record, at place) {
	end := r.End()
	for i, step := range slices.Backward(tripSteps(r.RoundTrip())) {
		layer := attr.LayerClient
		if step.Name == attr.ServerProcessing {
			layer = attr.LayerAPIServer
		}
		start := max(end.Add(-step.Length), r.Start)
		s := b.newSpan(r, at, childOf(at.parent, i), step.Name, start, end)
		s.Text(attr.Layer, layer)
		s.Text(attr.Estimated, attr.Position)
		end = start
	}
}

// tripSteps falls back on the server's own account of its time.
func tripSteps(trip *record.RoundTrip) []record.Item {
	if len(trip.Steps) == 0 && trip.Served != 0 {
		return []record.Item{{Name: attr.ServerProcessing, Length: trip.ServedIn}}
	}
	return trip.Steps
}
