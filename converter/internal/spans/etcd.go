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
	s := b.newSpan(c.Record, at, id, v.Operation, start, start.Add(c.Length))
	if v.Operation != attr.ReadLoop && !v.ApplyOnly {
		s.Kind = ptrace.SpanKindServer
	}
	s.Text(attr.Layer, attr.LayerEtcd)
	describeCall(s, v)
	b.describeSource(s, c.Record, c.Offset)
	if c.Evidence != "" {
		s.Text(attr.JoinEvidence, c.Evidence)
		s.PutDouble(attr.JoinConfidence, c.Confidence)
	}
	s.Flag(attr.JoinAmbiguous, len(c.Candidates) > 0)
	for _, candidate := range c.Candidates {
		if candidate.Unsent {
			continue
		}
		s.link(b.requestRoot(candidate.Request), attr.Candidate).PutDouble(attr.JoinConfidence, candidate.Confidence)
	}
	for _, stall := range c.WaitedFor {
		s.link(b.root(stall), attr.WaitedFor)
	}

	// Steps have lengths but no times. Laid end to end they are off by the
	// steps that were too short to print.
	hidden := c.Length
	for i := range v.Steps {
		hidden -= v.Steps[i].Length
	}
	end := start.Add(c.Length)
	for i := range v.Steps {
		step := &v.Steps[i]
		next := min(start.Add(step.Length), end)
		child := b.newSpan(c.Record, at.under(id), childOf(id, i), step.Name, start, next)
		child.Text(attr.Layer, attr.LayerEtcd)
		if hidden > truncation && (i > 0 || !comesFirst(step.Name)) {
			child.Text(attr.Estimated, attr.Position)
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
	s.Text(attr.DBSystem, system)
	s.Text(attr.DBOperation, v.Operation)
	s.Text(attr.EtcdTraceID, v.TraceID)
	s.Text(attr.Key, v.Key)
	s.Text(attr.RangeEnd, v.RangeEnd)
	s.Text(attr.DBQuery, v.Query)
	s.Text(attr.RPCMethod, v.Method)
	s.Number(attr.Revision, v.Revision)
	s.Number(attr.ResponseBytes, v.Bytes)
	s.Flag(attr.ApplyOnly, v.ApplyOnly)
	if v.Remote != "" {
		host, _, _ := net.SplitHostPort(v.Remote) // empty if there is none
		s.Text(attr.Peer, host)
	}
	switch {
	case v.Hit == record.Unsaid:
	case v.Operation == record.Range:
		s.PutInt(attr.DBRows, v.Rows)
	default:
		s.PutBool(attr.Written, v.Hit == record.Yes)
	}
	if v.Error != "" {
		s.fail(errorType(v.Error), v.Error)
	}
}
