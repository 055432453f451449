package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// linkBlockers names each blocker's client on the link, so that it can be read without the other trace.
func (b *Builder) linkBlockers(s span, blockers []join.Blocker) {
	for _, blocker := range blockers {
		link := s.link(b.requestRoot(blocker.Ref), attr.WaitedFor)
		link.Text(attr.BlockerKind, blocker.Kind)
		link.Text(attr.BlockerEvidence, blocker.Evidence)
		link.Text(attr.Verb, blocker.Verb)
		link.Text(attr.User, blocker.User)
		link.Text(attr.UserAgent, blocker.UserAgent)
		link.Text(attr.Key, blocker.Key)
		link.Number(attr.DBRows, blocker.Rows)
		link.Text(attr.PriorityLevel, blocker.Level)
		link.Number(attr.BlockerRequests, blocker.Requests)
		link.Number(attr.LevelRequests, blocker.LevelRequests)
	}
}
