package show

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/tree"
	"github.com/kubelag/kubelag/internal/model/words"
)

// This file draws requests under the reconcile that made them.

// maxFailures is more failing loops than anyone reads.
const maxFailures = 1000

// failures holds each object's last failed reconcile that has requests, to draw under its loop.
type failures map[string]*tree.Span

func (f failures) add(s *tree.Span) {
	if !s.Has(attr.Outcome) {
		return
	}
	object := strings.Join([]string{s.ResourceText(attr.ServiceInstance), s.Text(attr.Controller), s.Object()}, "\x00")
	delete(f, object)
	if s.Failed() && len(s.Children) > 0 && len(f) < maxFailures {
		f[object] = s
	}
}

// draw returns the spans of the reconcile with that trace id, or "".
func (f failures) draw(screen terminal.Screen, traceID string) string {
	for _, s := range f {
		if s.TraceID().String() == traceID {
			d := newDrawing(screen, s)
			d.span(s, "", "")
			return d.out.String()
		}
	}
	return ""
}

// isSlowWithRequests is true of a reconcile that is worth an entry even if it is part of a loop.
func isSlowWithRequests(s *tree.Span) bool {
	start, end := s.Extent()
	return s.Has(attr.Outcome) && len(s.Children) > 0 && end.Sub(start) >= kube.SlowRequest
}

// withoutTied leaves out the requests that are drawn under a slow reconcile.
func withoutTied(traces []trace) []trace {
	drawn := map[*tree.Span]bool{}
	for _, t := range traces {
		if isSlowWithRequests(t.root) {
			for _, request := range t.root.Children[:min(len(t.root.Children), maxChildren)] {
				drawn[request] = true
			}
		}
	}
	return slices.DeleteFunc(traces, func(t trace) bool { return drawn[t.root] })
}

// tieLabel names a request under a reconcile, and says how sure an inferred tie is. It is "" for any other span.
func (d *drawing) tieLabel(s *tree.Span) string {
	i := slices.IndexFunc(d.ties, func(t tree.Tie) bool { return t.Request == s.SpanID() })
	if i < 0 {
		return ""
	}
	sure := ""
	if tie := d.ties[i]; tie.Evidence != attr.ByAuditID {
		sure = fmt.Sprintf("%.0f%% sure", 100*tie.Confidence)
	}
	return joined(strings.TrimSpace(s.Name()+" "+s.Text(attr.ObjectName)), s.Text(attr.StatusCode), sure)
}

// noteUndrawn counts the requests of a reconcile that are not under it.
func (d *drawing) noteUndrawn() {
	if len(d.ties) == 0 {
		return
	}
	if n := len(d.ties) + int(d.root.DroppedLinksCount()) - len(d.root.Children); n > 0 {
		d.line(terminal.Dim, "It made "+words.Count(n, "request")+" that cannot be drawn here.")
	}
}
