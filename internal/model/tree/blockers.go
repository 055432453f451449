package tree

import (
	"cmp"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/words"
)

// Blocker is a link from a request to the request that it waited behind.
type Blocker struct {
	// Kind is a value of attr.BlockerKind.
	Kind, Client string
	Trace        pcommon.TraceID
	// Summary says what happened, and how the logs show it.
	Summary string
}

// Blockers lists what a request waited behind.
func (s *Span) Blockers() (blockers []Blocker) {
	for _, link := range s.Links().All() {
		a := link.Attributes()
		if kind := text(a, attr.BlockerKind); kind != "" {
			client := kube.ClientName(kube.ProgramOf(text(a, attr.UserAgent)), text(a, attr.User))
			blockers = append(blockers, Blocker{Kind: kind, Client: client, Trace: link.TraceID(), Summary: summarize(a, cmp.Or(client, kube.NoClient))})
		}
	}
	return blockers
}

func summarize(link pcommon.Map, client string) string {
	count := func(key string) int64 {
		if value, ok := link.Get(key); ok {
			return value.Int()
		}
		return 0
	}
	switch text(link, attr.BlockerKind) {
	case attr.LargeRange:
		return fmt.Sprintf("waited behind a range of %s that %s listed: its etcd call ended as that read did",
			words.Count(count(attr.DBRows), "object"), client)
	case attr.FullLevel:
		return fmt.Sprintf("waited behind %s, which had %s of the %s slow requests in priority level %s",
			client, words.Number(count(attr.BlockerRequests)), words.Number(count(attr.LevelRequests)), text(link, attr.PriorityLevel))
	}
	return fmt.Sprintf("lost a conflict to the %s of %s: both expected the same revision in etcd", text(link, attr.Verb), client)
}
