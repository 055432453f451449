package load

import (
	"fmt"
	"time"

	"github.com/kubelag/kubelag/internal/model/traffic"
	"github.com/kubelag/kubelag/internal/model/words"
)

// flawOf says what makes a list cost more than it need, if anything does.
func flawOf(r *traffic.Request) string {
	d := r.Details()
	// Trace blocks and GKE's audit log have no query, and so cannot show either flaw.
	queryLogged := r.Log != traffic.TraceBlocks && !r.Rewritten
	if r.Verb != "list" || !queryLogged || d.BuiltIn || r.Status >= 400 || d.Selects == traffic.ByName {
		return ""
	}
	switch {
	case d.Selects != "" && !d.Cached:
		return UncachedList
	case d.Selects == "" && !d.Limited:
		return UnboundedList
	}
	return ""
}

// findCostlyLists passes over lists that are too few or too small to matter.
func (h *habits) findCostlyLists() (found []Finding) {
	// A stall does not slow the quickest tenth. A list of a few dozen objects takes under 10 ms.
	const several, costly, inAll = 5, 20 * time.Millisecond, 2 * time.Second
	for _, row := range h.lists.Rows() {
		median := row.Latency.Quantile(0.5)
		if row.Requests < several || row.Latency.Quantile(0.1) < costly || median*time.Duration(row.Requests) < inAll {
			continue
		}
		resource, flaw := row.Key[2], row.Key[3]
		f := findingOf(flaw, traffic.Client{Program: row.Key[0], User: row.Key[1]}, resource, row)
		how := "with no limit"
		f.Fix = "Page with `limit=500`, narrow with a selector, or keep an informer."
		if flaw == UncachedList {
			how = "with a selector and no resourceVersion"
			f.Fix = "Add `resourceVersion=0`, or keep an informer. Before Kubernetes 1.31 such a list reads every object from etcd, to return a few."
		}
		f.Summary = fmt.Sprintf("It listed %s %s, %s, at about %s each.", words.Code(resource), how, howOften(row.Requests, row.Span()), words.Duration(median))
		found = append(found, f)
	}
	return found
}
