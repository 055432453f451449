package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// linkRequests links a reconcile to the requests that it made. They keep their own traces.
func (b *Builder) linkRequests(s span, r *join.Reconcile) {
	for _, tie := range r.Ties {
		link := s.link(b.requestRoot(tie.Request), attr.Request)
		link.Text(attr.JoinEvidence, tie.Evidence)
		link.PutDouble(attr.JoinConfidence, tie.Confidence)
	}
	s.DroppedLinks = r.DroppedTies
}
