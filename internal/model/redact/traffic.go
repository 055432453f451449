package redact

import (
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/traffic"
)

// Request gives a request the pseudonyms that the spans have.
func (r *Redactor) Request(q *traffic.Request) {
	d := q.Details()
	d.Path, d.Query, d.Selector = r.value(attr.Path, d.Path), "", r.Name(d.Selector)
	d.Group, d.Resource, d.Subresource = r.Group(d.Group), r.Resource(d.Resource), r.Subresource(d.Subresource)
	d.Namespace, d.Name = r.Name(d.Namespace), r.Name(d.Name)
	q.URI, q.Created, q.AuditID = d.Path, "", ""
	q.Verb, q.UserAgent = r.Verb(q.Verb), r.Program(q.UserAgent)
	q.User, q.Impersonated = r.User(q.User), r.User(q.Impersonated)
	kind := "kube-apiserver"
	if q.Log == traffic.AuditLog {
		kind = "audit"
	}
	q.Instance, q.Server = r.Name(q.Instance), r.Name(q.Server)
	q.File = r.File(q.File, kind)
}
