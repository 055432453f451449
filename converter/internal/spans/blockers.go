package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// linkBlockers names each blocker's client on the link, so that it can be read without the other trace.
func (b *Builder) linkBlockers(s span, blockers []join.Blocker) {
	for _, blocker := range blockers {
		to := b.requestPlace(blocker.Ref).under(b.requestSpan(blocker.Ref))
		link := span{attributes: s.link(to, attr.WaitedFor)}
		link.text(attr.BlockerKind, blocker.Kind)
		link.text(attr.BlockerEvidence, blocker.Evidence)
		link.text(attr.Verb, blocker.Verb)
		link.text(attr.User, blocker.User)
		link.text(attr.UserAgent, blocker.UserAgent)
		link.text(attr.Key, blocker.Key)
		link.number(attr.DBRows, blocker.Rows)
		link.text(attr.PriorityLevel, blocker.Level)
		link.number(attr.BlockerRequests, blocker.Requests)
		link.number(attr.LevelRequests, blocker.LevelRequests)
	}
}
