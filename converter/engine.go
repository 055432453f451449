package converter

import (
	"time"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/parse"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spans"
	"github.com/kubelag/kubelag/converter/internal/tally"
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
	tap      *tapper
	// open holds the trees of the batch that is not yet full, with openSpans spans.
	open      []spans.Plan
	openSpans int
	// deliver gets each full batch.
	deliver func(finished)

	// tied holds the records that are due at tiedAt.
	tied   []join.Entry
	tiedAt record.Time
	copies copies

	tally  tally.Tally
	survey survey
	report Report
}

func newEngine(s Settings, maxBytes int, state join.State, deliver func(finished)) *engine {
	e := &engine{settings: s, keep: s.keep(), builder: spans.NewBuilder(s.spans()), tap: newTapper(s), deliver: deliver}
	e.joiner = join.New(join.Settings{
		Window: s.window(), MaxBytes: maxBytes, Sends: e.sends, Remark: e.tap.remark, Reached: e.tap.reached,
		Keeps: e.keeps, Slow: s.threshold(),
	}, state, &e.tally, e.finish)
	return e
}

// add takes a record at a time on the join's clock. The last ones are held until addTied.
func (e *engine) add(r join.Entry, at record.Time) {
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
	if !e.joiner.NoReconciles && e.keep.Offers(s) {
		e.addTied()
		e.joiner.Offer(s, origin, line)
	}
	return moved
}

// countOnly gives a request to the tap, if that asks for traffic.
func (e *engine) countOnly(s *record.Summary[string], origin *record.Origin, line int) {
	if e.keep.Requests {
		e.tap.count(s, origin, line)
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
		e.survey.note(r.Record)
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
		e.tap.hidden(t)
		e.report.Filtered++
		e.survey.dropped.note(t, filter.test(t, e.builder.TraceID(t)))
		return
	case t.Request != nil && t.Request.IsRequest():
		e.report.Requests++
	case t.Reconcile != nil:
		e.report.Reconciles++
	}
	e.report.Traces++
	if e.tap.Only && e.tap.Trace == nil {
		e.tap.countTraced(t)
		return
	}
	plan := spans.PlanOf(t)
	e.tap.tree(plan, false)
	e.report.Spans += int64(plan.Spans)
	if e.tap.Only {
		return
	}
	e.open = append(e.open, plan)
	e.openSpans += plan.Spans
	if e.openSpans >= batchSpans {
		e.closeBatch()
	}
}

func (e *engine) closeBatch() {
	if len(e.open) == 0 {
		return
	}
	e.deliver(finished{plans: e.open, links: e.tap.otlp.takeLinks()})
	e.open, e.openSpans = make([]spans.Plan, 0, len(e.open)*9/8), 0
}
