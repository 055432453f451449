package converter

import (
	"maps"
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/otlp"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/spans"
	"github.com/kubelag/kubelag/converter/internal/spool"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// otlpInput merges the spans of a Batch's OTLP files with the trees of its logs.
// It is nil if there are no such files, and then the engine's calls do nothing.
type otlpInput struct {
	engine   *engine
	timeline spool.Reader
	merger   *otlp.Merger
	// stopped returns an error once the Batch's caller wants no more.
	stopped func() error
	// announce, if set, is called before the first of the files' trees.
	announce func()

	// links are for the request spans of the engine's open batch, and lastLinks for those of its last tree.
	links, lastLinks otlp.Links
	// output is the open batch of the files' trees.
	output      ptrace.Traces
	outputSpans int

	used otlpUse
}

// mergeOTLP begins the merge. A count of requests has no use for spans.
func (b *Batch) mergeOTLP(stopped func() error) (*otlpInput, error) {
	if !b.otlp.Found() || b.keep.OnlyRequests {
		return nil, nil
	}
	e := b.engine
	timeline, err := b.otlp.Sort(&e.tally)
	if err != nil {
		return nil, err
	}
	in := &otlpInput{engine: e, timeline: timeline, stopped: stopped, links: otlp.Links{}, output: ptrace.NewTraces()}
	settings := otlp.Settings{Window: b.settings.window(), Slow: b.settings.threshold(), Send: in.finish}
	if filter := &b.settings.Filter; !filter.isEmpty() {
		settings.Keeps = func(root *tree.Span) bool { return filter.testSpan(root).all() }
	}
	in.merger = otlp.NewMerger(settings)
	e.tap.otlp = in
	if b.counted == 0 {
		in.announce = e.tap.FromSpans
	}
	return in, nil
}

// until takes the spans that are due before a time. They move the join's clock, as records do.
func (in *otlpInput) until(limit record.Time) error {
	if in == nil {
		return nil
	}
	return in.timeline.Until(limit, func(p spool.Packed) error {
		in.engine.addTied()
		in.engine.joiner.Advance(p.Due)
		if err := in.merger.Add(p); err != nil {
			return err
		}
		return in.stopped()
	})
}

// takeRest takes the spans that come after the logs' last line.
func (in *otlpInput) takeRest() error { return in.until(math.MaxInt64) }

// flush finishes the files' trees, once the join has finished the logs'.
func (in *otlpInput) flush() {
	if in == nil {
		return
	}
	in.merger.Flush()
	in.closeBatch()
}

// replaces reports whether a file has a better copy of a tree of the logs.
func (in *otlpInput) replaces(t join.Tree) bool {
	if in == nil {
		return false
	}
	in.lastLinks = nil
	if in.merger.Idle() {
		return false
	}
	root := tree.Roots(in.engine.builder.Traces(spans.PlanOf(t)))[0]
	if !in.merger.Offer(root) {
		return true
	}
	in.lastLinks = in.merger.NativeLinks(root)
	if !in.engine.sends(t) {
		return false
	}
	in.merger.Natives.Linked += int64(len(in.lastLinks))
	if !in.engine.tap.Only {
		maps.Copy(in.links, in.lastLinks)
	}
	return false
}

// takeLinks returns the links of the engine's batch to native spans.
func (in *otlpInput) takeLinks() otlp.Links {
	if in == nil {
		return nil
	}
	links := in.links
	in.links = otlp.Links{}
	return links
}

// finish is the engine's finish for a tree from a file.
func (in *otlpInput) finish(t otlp.Tree) {
	e, root := in.engine, t.Root
	if in.announce != nil && in.used.trees == 0 {
		in.announce()
	}
	in.used.note(root)
	if e.settings.Redact {
		root.Walk(keepPlainValues)
	}
	if e.tap.Trace != nil {
		e.tap.sendTree(withSources(t), t.Hidden)
	}
	if t.Hidden {
		e.report.Filtered++
		e.survey.dropped.noteSpan(root, e.settings.Filter.testSpan(root))
		return
	}
	if root.IsRequest() {
		e.report.Requests++
	} else if root.Has(attr.Outcome) {
		e.report.Reconciles++
	}
	count := t.Traces.SpanCount()
	e.report.Traces++
	e.report.Spans += int64(count)
	if e.tap.Only {
		return
	}
	t.Traces.ResourceSpans().MoveAndAppendTo(in.output.ResourceSpans())
	in.outputSpans += count
	if in.outputSpans >= batchSpans {
		in.closeBatch()
	}
}

func (in *otlpInput) closeBatch() {
	if in.outputSpans == 0 {
		return
	}
	in.engine.deliver(finished{read: in.output})
	in.output, in.outputSpans = ptrace.NewTraces(), 0
}

// withSources copies a tree for the tap. A span that does not name its log is cited by the OTLP file.
func withSources(t otlp.Tree) ptrace.Traces {
	traces := ptrace.NewTraces()
	t.Traces.CopyTo(traces)
	root := tree.Roots(traces)[0]
	if !root.Has(attr.File) {
		root.Walk(func(s *tree.Span) {
			if s == root || s.IsCall() || s.IsRequest() || s.Has(attr.BlockID) {
				s.Attributes().PutStr(attr.File, t.File)
				s.Attributes().PutInt(attr.Line, int64(t.Line))
			}
		})
	}
	return traces
}

// keepPlainValues removes what a collector's processors may have added and redaction does not look into, such as a list of addresses.
func keepPlainValues(s *tree.Span) {
	isCompound := func(_ string, v pcommon.Value) bool {
		return v.Type() == pcommon.ValueTypeSlice || v.Type() == pcommon.ValueTypeMap || v.Type() == pcommon.ValueTypeBytes
	}
	s.TraceState().FromRaw("")
	s.Resource.Attributes().RemoveIf(isCompound)
	s.Attributes().RemoveIf(isCompound)
	for _, event := range s.Events().All() {
		event.Attributes().RemoveIf(isCompound)
	}
}
