package spans

import (
	"net"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
)

func (b *Builder) addCall(c *join.Call, at place) {
	v := c.Call
	id := b.spanOf(c.ID())
	start := c.Start.Add(-c.Offset)
	in := b.spansOf(c.Record, 1+len(v.Steps))
	s := newSpan(in, at, id, v.Operation, start, start.Add(c.Length), 12)
	if v.Operation != attr.ReadLoop && !v.ApplyOnly {
		s.SetKind(ptrace.SpanKindServer)
	}
	s.text(attr.Layer, attr.LayerEtcd)
	describeCall(s, v)
	b.describeSource(s, c.Record, c.Offset)
	if c.Evidence != "" {
		s.text(attr.JoinEvidence, c.Evidence)
		s.attributes.PutDouble(attr.JoinConfidence, c.Confidence)
	}
	s.flag(attr.JoinAmbiguous, len(c.Candidates) > 0)
	for _, candidate := range c.Candidates {
		if candidate.Unsent {
			continue
		}
		to := b.requestPlace(candidate.Request).under(b.requestSpan(candidate.Request))
		s.link(to, attr.Candidate).PutDouble(attr.JoinConfidence, candidate.Confidence)
	}
	for _, stall := range c.WaitedFor {
		s.link(b.root(stall), attr.WaitedFor)
	}

	// Steps have lengths but no times. Laid end to end they are off by the
	// steps that were too short to print.
	hidden := c.Length
	for _, step := range v.Steps {
		hidden -= step.Length
	}
	end := start.Add(c.Length)
	for i, step := range v.Steps {
		next := min(start.Add(step.Length), end)
		child := newSpan(in, at.under(id), childOf(id, i), step.Name, start, next, 1)
		child.text(attr.Layer, attr.LayerEtcd)
		if hidden > truncation && (i > 0 || !comesFirst(step.Name)) {
			child.text(attr.Estimated, attr.Position)
		}
		start = next
	}
}

func comesFirst(step string) bool {
	return step == "process raft request" || step == "read index received" || strings.HasPrefix(step, "agreement among raft nodes")
}

func describeCall(s span, v *record.Call) {
	system := record.Etcd
	if v.From == record.SQLLine {
		system = "other_sql"
	}
	s.text(attr.DBSystem, system)
	s.text(attr.DBOperation, v.Operation)
	s.text(attr.EtcdTraceID, v.TraceID)
	s.text(attr.Key, v.Key)
	s.text(attr.RangeEnd, v.RangeEnd)
	s.text(attr.DBQuery, v.Query)
	s.text(attr.RPCMethod, v.Method)
	s.number(attr.Revision, v.Revision)
	s.number(attr.ResponseBytes, v.Bytes)
	s.flag(attr.ApplyOnly, v.ApplyOnly)
	if host, _, err := net.SplitHostPort(v.Remote); v.Remote != "" && err == nil {
		s.text(attr.Peer, host)
	}
	switch {
	case v.Hit == record.Unsaid:
	case v.Operation == record.Range:
		s.attributes.PutInt(attr.DBRows, int64(v.Rows))
	default:
		s.attributes.PutBool(attr.Written, v.Hit == record.Yes)
	}
	if v.Error != "" {
		s.fail(errorType(v.Error), v.Error)
	}
}
