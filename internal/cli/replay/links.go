package replay

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/model/tree"
	"github.com/kubelag/kubelag/internal/model/words"
)

// Links gathers the way to the traces in Jaeger, whose search looks only at the last hour unless told.
type Links struct {
	incident    link
	slowest     tree.Slowest[link]
	service     string
	first, last time.Time
}

// nameWidth fits the longest cause with its confidence.
const nameWidth = 30

type link struct{ label, traceID string }

// Add notes traces that were delivered.
func (l *Links) Add(traces ptrace.Traces) {
	l.slowest.Limit = 5
	for _, root := range tree.Roots(traces) {
		l.slowest.Offer(root.Slowness(), func() link { return linkTo(root) })
		if l.service == "" || root.IsRequest() {
			l.service = root.Service()
		}
		if l.first.IsZero() || root.Start().Before(l.first) {
			l.first = root.Start()
		}
		if root.End().After(l.last) {
			l.last = root.End()
		}
	}
}

// SetIncident notes the trace of the worst incident.
func (l *Links) SetIncident(traces ptrace.Traces) {
	for _, root := range tree.Roots(traces) {
		l.incident = linkTo(root)
	}
}

func linkTo(root *tree.Span) link {
	return link{fmt.Sprintf("%9s  %s", words.Duration(root.Duration()), terminal.Pad(root.Name(), nameWidth)), root.TraceID().String()}
}

// Text lists the worst incident, the slowest traces and a search over the whole time, at Jaeger's address.
func (l *Links) Text(jaeger string) string {
	jaeger = strings.TrimSuffix(jaeger, "/")
	var out strings.Builder
	if l.incident.traceID != "" {
		fmt.Fprintf(&out, "The worst incident:\n%s %s/trace/%s\n", l.incident.label, jaeger, l.incident.traceID)
	}
	if l.service == "" {
		return out.String()
	}
	out.WriteString("The slowest:\n")
	for _, link := range l.slowest.List() {
		fmt.Fprintf(&out, "%s %s/trace/%s\n", link.label, jaeger, link.traceID)
	}
	search := url.Values{
		"service": {l.service}, "lookback": {"custom"}, "limit": {"100"},
		"start": {strconv.FormatInt(l.first.Add(-time.Minute).UnixMicro(), 10)},
		"end":   {strconv.FormatInt(l.last.Add(time.Minute).UnixMicro(), 10)},
	}
	fmt.Fprintf(&out, "Search:\n  %s/search?%s\n", jaeger, search.Encode())
	return out.String()
}

// LinesTo gives a line for each trace, with its link at Jaeger's address.
func LinesTo(traces ptrace.Traces, jaeger string) string {
	var out strings.Builder
	for _, root := range tree.Roots(traces) {
		l := linkTo(root)
		fmt.Fprintf(&out, "%s %s/trace/%s\n", l.label, strings.TrimSuffix(jaeger, "/"), l.traceID)
	}
	return out.String()
}
