package redact

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/model/attr"
)

// blockers redacts the links that name another request's client.
func (r *Redactor) blockers(links ptrace.SpanLinkSlice) {
	for _, link := range links.All() {
		attributes := link.Attributes()
		if text(attributes, attr.BlockerKind) == "" {
			continue
		}
		for _, key := range []string{attr.Verb, attr.User, attr.UserAgent, attr.Key, attr.PriorityLevel} {
			if value, ok := attributes.Get(key); ok {
				value.SetStr(r.value(key, value.Str()))
			}
		}
	}
}
