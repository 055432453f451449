package converter

import (
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/parse"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spans"
	"github.com/kubelag/kubelag/converter/internal/tally"
	"github.com/kubelag/kubelag/internal/model/redact"
)

// batchSpans is about how many spans go into one ptrace.Traces. A tree is never split.
const batchSpans = 1000

// maxTied is more lines than a log with whole seconds has in one.
const maxTied = 4096

// engine is what a Batch and a Stream share: records in time order go in, and traces come out.
type engine struct {
	settings Settings
	keep     parse.Keep
	joiner   *join.Joiner
	builder  *spans.Builder
	redactor *redact.Redactor
	tap      *tapper
	ready    []ptrace.Traces
	// noControllers is set by a Batch that has no reconcile, so that no quick request is held for one.
	noControllers bool

	// tied holds the records that are due at tiedAt.
	tied   []*record.Record
	tiedAt record.Time
	copies copies

	tally  tally.Tally
	survey survey
	report Report
}

func newEngine(s Settings, maxBytes int, state join.State) *engine {
	e := &engine{settings: s, keep: s.keep(), redactor: redact.New(s.RedactKey)}
	e.builder = spans.NewBuilder(spans.Settings{Cluster: s.Cluster, Resource: s.Resource, LinkCallers: s.LinkCallers, Sources: s.Sources})
	e.tap = newTapper(s, e.builder.Settings, e.redactor)
	e.joiner = join.New(join.Settings{
		Window: s.window(), MaxBytes: maxBytes, Sends: e.sends, Remark: e.tap.remark, Reached: e.tap.reached,
		Keeps: e.keeps, Slow: s.threshold(),
	}, state, &e.tally, e.finish)
	return e
}

// add takes a record at a time on the join's clock. The last ones are held until addTied.
func (e *engine) add(r *record.Record, at record.Time) {
	if at != e.tiedAt || len(e.tied) == maxTied {
		e.addTied()
	}
	e.tied, e.tiedAt = append(e.tied, r), at
}

// count takes a request of the traffic at a time on the join's clock. It reports whether that moved the clock on.
func (e *engine) count(s *record.Summary[string], origin *record.Origin, line int, at record.Time) (moved bool) {
	moved = at.Sub(e.joiner.Time()) >= time.Second
	if moved {
		e.addTied()
		e.joiner.Advance(at)
	}
	e.countOnly(s, origin, line)
	if !e.noControllers && e.keep.Offers(s) {
		e.addTied()
		e.joiner.Offer(s, origin, line)
	}
	return moved
}

// countOnly gives a request to the tap, if that asks for traffic.
func (e *engine) countOnly(s *record.Summary[string], origin *record.Origin, line int) {
	if e.keep.Requests {
		e.tap.counter.add(s, origin, line)
	}
}

// addTied hands the records of one instant to the join, which keeps the first of any copies.
func (e *engine) addTied() {
	if len(e.tied) == 0 {
		return
	}
	e.copies.originalsFirst(e.tied)
	e.joiner.Advance(e.tiedAt)
	for _, r := range e.tied {
		e.survey.note(r)
		e.joiner.Add(r)
	}
	clear(e.tied)
	e.tied = e.tied[:0]
}

func (e *engine) sends(t join.Tree) bool {
	return e.settings.Filter.isEmpty() || e.settings.Filter.test(t, e.builder.TraceID(t)).all()
}

func (e *engine) keeps(q *join.Request) bool {
	filter, t := &e.settings.Filter, join.Tree{Request: q}
	askedFor := len(filter.AuditIDs) > 0 && filter.test(t, e.builder.TraceID(t))[byID]
	return askedFor || q.Tied || e.settings.worthKeeping(q)
}

func (e *engine) finish(t join.Tree) {
	filter := &e.settings.Filter
	if t.Request != nil && t.Request.Tied {
		e.report.Unremarkable-- // it was counted when it ended
	}
	switch {
	case t.Request != nil && !e.keeps(t.Request):
		e.report.Unremarkable++
		return
	case e.tap.otlp.replaces(t):
		return
	case !e.sends(t):
		e.tap.tree(t, true)
		e.report.Filtered++
		e.survey.dropped.note(t, filter.test(t, e.builder.TraceID(t)))
		return
	case t.Request != nil && t.Request.IsRequest():
		e.report.Requests++
	case t.Reconcile != nil:
		e.report.Reconciles++
	}
	e.report.Traces++
	spans := e.tap.tree(t, false)
	if e.tap.Only {
		e.report.Spans += int64(spans)
		return
	}
	e.builder.Add(t)
	if e.builder.Len() >= batchSpans {
		e.closeBatch()
	}
}

func (e *engine) closeBatch() {
	if e.builder.Len() == 0 {
		return
	}
	e.report.Spans += int64(e.builder.Len())
	traces := e.builder.Take()
	e.tap.otlp.linkBatch(traces)
	if e.settings.Redact {
		e.redactor.Traces(traces)
	}
	e.ready = append(e.ready, traces)
}

// take returns the batches that are full.
func (e *engine) take() []ptrace.Traces {
	ready := e.ready
	e.ready = nil
	return ready
}

// takeAll returns every finished tree.
func (e *engine) takeAll() []ptrace.Traces {
	e.closeBatch()
	return e.take()
}
