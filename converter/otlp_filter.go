package converter

import (
	"cmp"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// testSpan is test for a tree that is known only by its spans.
func (f *Filter) testSpan(root *tree.Span) passed {
	facts := &join.Facts{Name: root.Text(attr.ReconcileName)}
	facts.Namespace = root.Text(attr.ReconcileNamespace)
	if root.IsRequest() {
		facts = factsOfSpan(root)
	}
	p := f.testWork(root.Start(), root.End(), facts, root.TraceID().String())
	if root.Has(attr.Outcome) && len(f.Names) > 0 {
		p[byResource] = f.admitsKind(root.Text(attr.ReconcileKind))
	}
	return p
}

func factsOfSpan(s *tree.Span) *join.Facts {
	facts := &join.Facts{Name: s.Text(attr.ObjectName), Verb: s.Text(attr.Verb)}
	facts.Target = kube.Target{
		Group: s.Text(attr.Group), Resource: s.Text(attr.Resource), Subresource: s.Text(attr.Subresource),
		Namespace: s.Text(attr.ObjectNamespace), Name: facts.Name,
	}
	facts.Request = record.Request{
		AuditID: s.Text(attr.AuditID), User: s.Text(attr.User), Impersonated: s.Text(attr.ImpersonatedUser),
		UserAgent: s.Text(attr.UserAgent), Status: int(s.Number(attr.StatusCode)),
	}
	if s.Failed() {
		facts.Error = cmp.Or(s.Status().Message(), "failed")
	}
	return facts
}

// noteSpan is note for such a tree.
func (d *dropped) noteSpan(root *tree.Span, p passed) {
	for c := range p {
		d.met[c] = d.met[c] || p[c]
	}
	d.period = d.period.With(record.TimeOf(root.Start())).With(record.TimeOf(root.End()))
}
