// Package history lists what happened to an object, in order of time: its
// requests however quick, which of them conflicted, and its reconciles.
package history

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/traffic"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// maxEntries bounds the memory to about 100 MB. It is days of a busy lease.
const maxEntries = 200_000

// Settings choose what is listed.
type Settings struct {
	// Names are those of the filter, as the requests will have them: redacted, if those are.
	Names []string
	// QuickReads lists the reads that were neither slow nor failed, which are otherwise only counted.
	QuickReads bool
	// Limit keeps each object's last entries, or all if it is 0.
	Limit int
}

// History gathers the entries of each object. Objects of several resources
// that share a name, as a Deployment and its Service do, share a timeline.
type History struct {
	settings Settings
	objects  map[string]*timeline
	// winners holds what etcd's log proves of a request's conflicts.
	winners map[requestKey][]tree.Blocker
	count   int
	// fullAt is when maxEntries was reached.
	fullAt time.Time
	// logs marks the kinds of log that the entries come from.
	logs map[traffic.Log]bool
}

type timeline struct {
	entries    []*entry
	quickReads int
}

// entry is a request or a reconcile.
type entry struct {
	start, end        time.Time
	what, who, result string
	source            string
	// resource is a request's, with its group and without its subresource.
	resource string
	// failure is a reconcile's error.
	failure string

	isReconcile, isWrite bool
	// changed marks a write that the server accepted, and conflicted one that it refused with 409.
	changed, conflicted, failed bool
	// hidden marks a write that a filter drops. Others may still have conflicted with it.
	hidden bool
}

// requestKey matches a request to its trace. Redaction leaves no audit id to do that by.
type requestKey struct {
	object     string
	start, end int64
}

// New returns an empty History.
func New(s Settings) *History {
	return &History{settings: s, objects: map[string]*timeline{}, winners: map[requestKey][]tree.Blocker{}, logs: map[traffic.Log]bool{}}
}

// AddRequest takes every request, in order of their ends.
func (h *History) AddRequest(r *traffic.Request) {
	d := r.Details()
	if !kube.IsNamed(h.settings.Names, d.Namespace, d.Name) || r.Streams() {
		return
	}
	// Asking for a token, and a dry run, leave the object as it is.
	isWrite := r.Writes() && d.Subresource != "token" && d.Param("dryRun") == ""
	changed := isWrite && r.Status >= 200 && r.Status < 300
	if r.Hidden && !changed {
		return
	}
	h.logs[r.Log] = true
	if r.Reads() && !h.settings.QuickReads && r.Length < kube.SlowRequest && !r.Failed() {
		h.timelineOf(d.Object()).quickReads++
		return
	}
	e := &entry{
		start: r.Start(), end: r.End, what: r.Verb + " " + d.What(), who: kube.ClientName(r.Program(), r.User), source: r.Source(),
		resource: d.Resource + "." + d.Group, isWrite: isWrite, changed: changed, conflicted: r.Status == 409, failed: r.Failed(), hidden: r.Hidden,
	}
	e.who = cmp.Or(e.who, kube.NoClient)
	if r.Status != 0 {
		e.result = strconv.Itoa(r.Status)
	}
	h.add(d.Object(), e)
}

// AddTrace takes the reconciles, and the conflicts that the join has proved.
func (h *History) AddTrace(root *tree.Span, hidden bool) {
	if hidden || h.count >= maxEntries {
		return
	}
	for _, b := range root.Blockers() {
		if b.Kind == attr.Conflict {
			key := requestKey{root.Object(), root.Start().UnixNano(), root.End().UnixNano()}
			h.winners[key] = append(h.winners[key], b)
		}
	}
	if root.Has(attr.Controller) {
		h.add(root.Object(), &entry{
			start: root.Start(), end: root.End(), what: root.Name(), who: root.Service(), result: root.Text(attr.Outcome), source: root.Source(),
			failure: strings.TrimSpace(root.Status().Message()), isReconcile: true, failed: root.Failed(),
		})
	}
}

func (h *History) add(object string, e *entry) {
	if h.count >= maxEntries {
		h.fullAt = cmp.Or(h.fullAt, e.end)
		return
	}
	h.count++
	t := h.timelineOf(object)
	t.entries = append(t.entries, e)
}

func (h *History) timelineOf(object string) *timeline {
	if h.objects[object] == nil {
		h.objects[object] = &timeline{}
	}
	return h.objects[object]
}

// Gaps says what the history cannot show, in sentences.
func (h *History) Gaps() (gaps []string) {
	switch {
	case h.logs[traffic.AuditLog]:
	case h.logs[traffic.HTTPLog]:
		gaps = append(gaps, "Without the audit log, the history has no users, and no creates.")
	default:
		gaps = append(gaps, "No audit or HTTP log has a request for this name, so any quick requests are missing.")
	}
	if !h.fullAt.IsZero() {
		gaps = append(gaps, "The history is too long, and stops at about "+h.fullAt.Format(time.DateTime)+". Give fewer logs, or NAMESPACE/NAME.")
	}
	return gaps
}
