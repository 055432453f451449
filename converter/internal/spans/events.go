package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// newRoot starts the span of a record that is a trace of its own.
func (b *Builder) newRoot(r *record.Record, id record.ID, name string, start, end record.Time) span {
	at := b.root(id)
	return b.newSpan(r, place{trace: at.trace}, at.parent, name, start, end)
}

func (b *Builder) addEvent(e *join.Event) {
	if e.RoundTrip() != nil {
		b.addRoundTrip(e.Record)
		return
	}
	s := b.newRoot(e.Record, e.ID(), e.Event.Kind, e.Start.Add(-e.Offset), e.End().Add(-e.Offset))
	s.Text(attr.Event, e.Event.Kind)
	switch serviceOf(e.Record) {
	case record.Etcd:
		s.Text(attr.Layer, attr.LayerEtcd)
	case record.APIServer:
		s.Text(attr.Layer, attr.LayerAPIServer)
	default:
		s.Text(attr.Layer, attr.LayerClient)
	}
	for _, f := range e.Event.Fields {
		if f.Key == attr.Message {
			s.fail(errorType(f.Value), f.Value)
		} else {
			s.Text(f.Key, f.Value)
		}
	}
	s.Flag(attr.Partial, e.Event.Opens)
	b.describeSource(s, e.Record, e.Offset)
}

// addWebhookFailure keeps a failure whose request is in no log.
func (b *Builder) addWebhookFailure(r *record.Record) {
	s := b.newRoot(r, r.ID(), attr.WebhookFailure, r.Start, r.End())
	s.Text(attr.Event, attr.WebhookFailure)
	s.Text(attr.Layer, attr.LayerWebhook)
	s.Text(attr.Webhook, r.Note.Webhook)
	s.fail(errorType(r.Note.Message), r.Note.Message)
	b.describeSource(s, r, 0)
}

func (b *Builder) addReconcile(r *join.Reconcile) {
	first, about := *r.Lines[0], &r.About
	first.Controller = about
	s := b.newRoot(&first, r.ID(), "reconcile "+about.Controller, r.Start(), r.End())
	s.Text(attr.Layer, attr.LayerController)
	s.Text(attr.Controller, about.Controller)
	s.Text(attr.Outcome, about.Outcome)
	s.Text(attr.ReconcileID, about.ID)
	s.Text(attr.ReconcileKind, about.Kind)
	s.Text(attr.ReconcileNamespace, about.Namespace)
	s.Text(attr.ReconcileName, about.Name)
	s.Number(attr.Attempt, r.Attempt)
	s.Text(attr.Estimated, r.Estimated())
	describePhases(s, r)
	if r.Previous != 0 {
		s.millis(attr.Wait, r.Wait)
	}
	if r.Previous != 0 && !r.PreviousUnsent {
		s.link(b.root(r.Previous), attr.PreviousAttempt)
	}
	b.linkRequests(s, r)
	if about.Outcome == attr.Error {
		s.fail(errorType(about.Error), about.Error)
	}
	b.describeSource(s, &first, 0)
	s.DroppedEvents = r.Dropped
	for _, line := range r.Lines {
		details := s.event(line.Controller.Message, line.Start)
		details.Text(attr.Severity, line.Controller.Level)
		details.Text(attr.Message, line.Controller.Error)
	}
}
