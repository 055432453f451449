package spans

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// newRoot starts the span of a record that is a trace of its own.
func (b *Builder) newRoot(r *record.Record, id record.ID, name string, start, end record.Time) span {
	at := b.root(id)
	return newSpan(b.spansOf(r, 1), place{trace: at.trace}, at.parent, name, start, end, 8)
}

func (b *Builder) addEvent(e *join.Event) {
	if e.RoundTrip() != nil {
		b.addRoundTrip(e.Record)
		return
	}
	s := b.newRoot(e.Record, e.ID(), e.Event.Kind, e.Start.Add(-e.Offset), e.End().Add(-e.Offset))
	s.text(attr.Event, e.Event.Kind)
	switch serviceOf(e.Record) {
	case record.Etcd:
		s.text(attr.Layer, attr.LayerEtcd)
	case record.APIServer:
		s.text(attr.Layer, attr.LayerAPIServer)
	default:
		s.text(attr.Layer, attr.LayerClient)
	}
	for _, f := range e.Event.Fields {
		if f.Key == attr.Message {
			s.fail(errorType(f.Value), f.Value)
		} else {
			s.text(f.Key, f.Value)
		}
	}
	s.flag(attr.Partial, e.Event.Opens)
	b.describeSource(s, e.Record, e.Offset)
}

// addWebhookFailure keeps a failure whose request is in no log.
func (b *Builder) addWebhookFailure(r *record.Record) {
	s := b.newRoot(r, r.ID(), attr.WebhookFailure, r.Start, r.End())
	s.text(attr.Event, attr.WebhookFailure)
	s.text(attr.Layer, attr.LayerWebhook)
	s.text(attr.Webhook, r.Note.Webhook)
	s.fail(errorType(r.Note.Message), r.Note.Message)
	b.describeSource(s, r, 0)
}

func (b *Builder) addReconcile(r *join.Reconcile) {
	first, about := *r.Lines[0], &r.About
	first.Controller = about
	s := b.newRoot(&first, r.ID(), "reconcile "+about.Controller, r.Start(), r.End())
	s.text(attr.Layer, attr.LayerController)
	s.text(attr.Controller, about.Controller)
	s.text(attr.Outcome, about.Outcome)
	s.text(attr.ReconcileID, about.ID)
	s.text(attr.ReconcileKind, about.Kind)
	s.text(attr.ReconcileNamespace, about.Namespace)
	s.text(attr.ReconcileName, about.Name)
	s.number(attr.Attempt, r.Attempt)
	s.text(attr.Estimated, r.Estimated())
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
	s.SetDroppedEventsCount(uint32(r.Dropped))
	for _, line := range r.Lines {
		e := s.Events().AppendEmpty()
		e.SetName(line.Controller.Message)
		e.SetTimestamp(pcommon.Timestamp(line.Start))
		details := span{attributes: e.Attributes()}
		details.text(attr.Severity, line.Controller.Level)
		details.text(attr.Message, line.Controller.Error)
	}
}
