package parse

import (
	"bytes"
	"strings"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// This file picks the quick audit events that a reconcile may have made. They go on as
// summaries. Most of a real audit log is watches, leases and nodes, and is turned away here.

const leasePath = "/leases/"

// neverReconciling is how the names of the users start that run no controller.
var neverReconciling = [...]string{"system:node:", "system:apiserver", "system:kube-scheduler", "system:kube-proxy", "system:anonymous"}

func mayReconcile[Text string | []byte](verb, user Text) bool {
	for _, start := range neverReconciling {
		if len(user) >= len(start) && string(user[:len(start)]) == start {
			return false
		}
	}
	return string(verb) != "watch"
}

// isNoReconciles looks only at the start of an event. When in doubt it says no, and Offers decides.
func isNoReconciles(text []byte) bool {
	head, rest, _ := bytes.Cut(text, []byte(`verb":"`))
	verb, user := plainValue(rest, `","user":{"username":"`)
	return user != nil && (!mayReconcile(verb, user) || bytes.Contains(head, []byte(leasePath)))
}

// Offers reports whether a request is too quick for the join, but is kept if a slow or failed reconcile made it.
func (k *Keep) Offers(s *record.Summary[string]) bool {
	if !s.Audited || k.OnlyRequests || s.Length >= k.SlowerThan || kube.Failed(s.Status) {
		return false
	}
	return mayReconcile(s.Verb, s.User) && !strings.Contains(s.URI, leasePath) && !kube.Sampled(s.AuditID) && !k.wants(s.AuditID, s.URI, s.Name)
}
