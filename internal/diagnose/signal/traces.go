// Package signal turns incidents into OpenTelemetry data. docs/spans.md and docs/events.md list its attributes.
package signal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/diagnose"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/redact"
)

const (
	service   = "kubelag"
	scopeName = "github.com/kubelag/kubelag/diagnose"
)

// Settings are those of the converter whose traces the incidents link to.
type Settings struct {
	Cluster  string
	Resource map[string]string
	// Sources adds the file and line of each piece of evidence.
	Sources bool
	// Redactor, if set, redacts the resource. Incidents are redacted already, if their logs were.
	Redactor *redact.Redactor
}

// Traces makes a trace of one span for each incident.
func Traces(incidents []diagnose.Incident, s Settings) ptrace.Traces {
	traces := ptrace.NewTraces()
	if len(incidents) == 0 {
		return traces
	}
	resource := traces.ResourceSpans().AppendEmpty()
	attributes := resource.Resource().Attributes()
	for _, key := range slices.Sorted(maps.Keys(s.Resource)) {
		putText(attributes, valid(key), s.Resource[key])
	}
	putText(attributes, attr.Cluster, s.Cluster)
	if s.Redactor != nil {
		s.Redactor.Traces(traces)
	}
	attributes.PutStr(attr.ServiceName, service)
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(scopeName)
	for _, in := range incidents {
		span := scope.Spans().AppendEmpty()
		identify(span, in, s.Cluster)
		describe(span, in)
		for _, e := range in.Evidence {
			addEvidence(span, e, s.Sources)
		}
		for _, v := range in.Worst {
			linkTo(span, v)
		}
	}
	return traces
}

// identify hashes what a filter or redaction can change too, since a backend
// shows two spans if it gets one id with two contents. The evidence stays out, for its paths.
func identify(span ptrace.Span, in diagnose.Incident, cluster string) {
	identity := fmt.Appendf(nil, "incident %q %d %d %q %d %d", cluster, in.Start.UnixNano(), in.End.UnixNano(),
		[]string{in.Cause, in.Confidence, in.Culprit, in.Summary}, in.Requests, in.Failed)
	for _, v := range in.Worst {
		identity = fmt.Appendf(identity, " %q", v.SpanID)
	}
	sum := sha256.Sum256(identity)
	span.SetTraceID(pcommon.TraceID(sum[:16]))
	span.SetSpanID(pcommon.SpanID(sum[16:24]))
}

func describe(span ptrace.Span, in diagnose.Incident) {
	// A list of traces shows only the name, where a bare cause would pass for a fact.
	span.SetName(in.Cause + " (" + in.Confidence + ")")
	span.SetKind(ptrace.SpanKindInternal)
	start := pcommon.NewTimestampFromTime(in.Start)
	span.SetStartTimestamp(start)
	// An instant's span is a nanosecond long, so that backends draw it.
	span.SetEndTimestamp(max(pcommon.NewTimestampFromTime(in.End), start+1))
	span.Attributes().PutStr(attr.Layer, attr.LayerIncident)
	putIncident(span.Attributes(), in)
}

// putIncident writes the attributes that an incident's span and its events share.
func putIncident(m pcommon.Map, in diagnose.Incident) {
	putText(m, attr.Cause, in.Cause)
	putText(m, attr.Confidence, in.Confidence)
	putText(m, attr.Culprit, in.Culprit)
	putText(m, attr.Summary, in.Summary)
	putText(m, attr.Changed, in.Changed)
	putText(m, attr.Alternatives, strings.Join(in.Alternatives, ","))
	putText(m, attr.Against, in.Against)
	putText(m, attr.SettledBy, in.SettledBy)
	putText(m, attr.NextStep, in.NextStep)
	m.PutInt(attr.Requests, int64(in.Requests))
	m.PutInt(attr.FailedRequests, int64(in.Failed))
}

func addEvidence(span ptrace.Span, e diagnose.Evidence, sources bool) {
	event := span.Events().AppendEmpty()
	event.SetName(valid(e.Text))
	if e.Time.IsZero() {
		event.SetTimestamp(span.StartTimestamp())
		event.Attributes().PutStr(attr.Estimated, attr.Position)
	} else {
		event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
	}
	putText(event.Attributes(), attr.Quote, e.Line)
	colon := strings.LastIndexByte(e.Source, ':')
	line, err := strconv.ParseInt(e.Source[colon+1:], 10, 64)
	if sources && colon >= 0 && err == nil {
		putText(event.Attributes(), attr.File, e.Source[:colon])
		event.Attributes().PutInt(attr.Line, line)
	}
}

// linkTo needs no test of whether the victim was sent: an incident names only those that the filter keeps.
func linkTo(span ptrace.Span, v diagnose.Victim) {
	traceID, spanID, ok := idsOf(v)
	if !ok {
		return
	}
	link := span.Links().AppendEmpty()
	link.SetTraceID(traceID)
	link.SetSpanID(spanID)
	link.Attributes().PutStr(attr.Relation, attr.Victim)
}

func idsOf(v diagnose.Victim) (traceID pcommon.TraceID, spanID pcommon.SpanID, ok bool) {
	ids, err := hex.DecodeString(v.TraceID + v.SpanID)
	if err != nil || len(ids) != len(traceID)+len(spanID) {
		return traceID, spanID, false
	}
	return pcommon.TraceID(ids), pcommon.SpanID(ids[len(traceID):]), true
}

// putText leaves out what is empty.
func putText(m pcommon.Map, key, text string) {
	if text != "" {
		m.PutStr(key, valid(text))
	}
}

// valid keeps a damaged line from making a backend refuse the whole batch.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
