package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
	"github.com/kubelag/kubelag/internal/model/words"
)

// This file reads the signs of trouble out of each trace.

const (
	// etcdTimeout is a little under etcd's own 7 s. A wait this long was given
	// up on, even if a retry then succeeded.
	etcdTimeout = 6500 * time.Millisecond
	// shortestWait is the least wait for storage that is a sign of anything.
	shortestWait = 100 * time.Millisecond
	// A list this large is slow by its size.
	manyObjects = 1000
	manyBytes   = 4 << 20
)

// sign makes a spell of one span. source is the nearest span with a line of its own.
func sign(c clue, s, source *tree.Span, text, who string) *spell {
	found := &spell{from: s.Start(), to: s.End(), until: s.End(), signs: 1, busy: s.Duration()}
	found.seen[c] = sighting{Evidence{source.Source(), text, s.TraceID().String()}, 1, s.Duration(), who}
	return found
}

// took puts the length before the object, which may be cut off the line.
func took(what string, s *tree.Span) string {
	text := what + " took " + words.Duration(s.Duration())
	if object := s.Object(); object != "" && !s.Has(attr.Webhook) {
		text += " on " + object
	}
	if s.Failed() {
		text += " and failed: " + s.Status().Message()
	}
	return text
}

func (e *Explainer) addEvent(s *tree.Span) {
	if id := s.ResourceText(attr.Member); id != "" && len(e.members) < maxTracks {
		e.members[id] = s.Instance()
	}
	switch event, member := s.Text(attr.Event), s.Instance(); event {
	case attr.SlowSync:
		e.storage.add(sign(syncClue, s, s, took("fdatasync", s), member))
	case attr.Defragment:
		e.storage.add(sign(defragClue, s, s, took(event, s), member))
	case attr.LateHeartbeat:
		late := sign(heartbeatClue, s, s, "the leader's heartbeat was "+words.Duration(s.Duration())+" late", member)
		late.signs = 0
		e.storage.add(late)
	case attr.LeaderChange:
		e.addElection(s)
	case attr.LeaseLost:
		e.leases.addLoss(s)
	case attr.WebhookFailure:
		name := s.Text(attr.Webhook)
		trackOf(e.webhooks, name).add(sign(failureClue, s, s, cmp.Or(s.Status().Message(), "a call failed"), name))
	}
}

func (e *Explainer) addElection(s *tree.Span) {
	term, _ := strconv.Atoi(s.Text(attr.Term))
	leader, text := s.Text(attr.Leader), "the cluster lost its leader"
	if former := s.Text(attr.FormerLeader); former != "" && e.leaders[term-1] == "" && len(e.leaders) < maxSpells {
		e.leaders[term-1] = former
	}
	if leader != "" {
		if text = fmt.Sprintf("%s became leader in term %d", cmp.Or(e.members[leader], leader), term); len(e.leaders) < maxSpells {
			e.leaders[term] = leader
		}
		// A member that elects itself with no leader lost is starting up alone, or first.
		if leader == s.ResourceText(attr.Member) && s.Duration() < time.Microsecond {
			return
		}
	}
	election := sign(electionClue, s, s, text, "")
	election.signs, election.term = 0, term
	e.storage.add(election)
}

// work is what one trace shows.
type work struct {
	*Explainer
	root *tree.Span
	// objects and bytes are the size of what was listed.
	objects, bytes float64
	// waited is the time that it spent on a stalled etcd, as opposed to its own reading.
	waited time.Duration
	// longest is the sign of its longest such wait.
	longest *spell
	isLost  bool
}

func (e *Explainer) addWork(root *tree.Span) {
	w := work{Explainer: e, root: root}
	root.Walk(func(s *tree.Span) {
		count, _ := strconv.ParseFloat(s.Text(attr.FieldPrefix+"count"), 64)
		w.objects = max(w.objects, count, s.Number(attr.DBRows))
		written, _ := strconv.ParseFloat(s.Text(attr.FieldPrefix+"size"), 64)
		w.bytes = max(w.bytes+s.Number(attr.ResponseBytes), written)
	})
	w.visit(root, root)
	// A stream that shows no wait is long by design, however it came to be kept.
	isSlow := root.Slowness() >= e.threshold && (!root.Has(attr.Streaming) || len(root.Children) > 0)
	switch {
	case root.IsRequest() && (isSlow || root.Failed()):
		w.addRequest()
	case root.IsCall() && w.isLarge() && root.Duration()-w.waited >= shortestWait:
		// With no apiserver log, the key is all that names the list.
		what := "list " + strings.TrimSuffix(root.Text(attr.RangeEnd), "0")
		trackOf(e.lists, what).add(sign(ownClue, root, root, took("a read"+w.size(), root), ""))
	}
}

func (w *work) isLarge() bool { return w.objects >= manyObjects || w.bytes >= manyBytes }

func (w *work) size() string {
	var parts []string
	if w.objects > 1 {
		parts = append(parts, words.Count(int64(w.objects), "object"))
	}
	if w.bytes > 1e5 {
		parts = append(parts, words.Bytes(int64(w.bytes)))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func (w *work) visit(s, source *tree.Span) {
	if s.Has(attr.File) {
		source = s
	}
	isList := w.root.Text(attr.Verb) == "list" || w.root.Text(attr.Verb) == "deletecollection"
	switch layer := s.Text(attr.Layer); {
	case s.IsCall():
		w.addCall(s)
		return
	case layer == attr.LayerWebhook:
		if name := webhookName(s); s.Duration() >= slow || s.Failed() {
			trackOf(w.webhooks, name).add(sign(ownClue, s, source, took("a call", s), name))
		}
		return
	case s.Name() == "List(recursive=false) etcd3",
		!isList && (s.Has(attr.WaitsOnEtcd) || s.Name() == "etcd") && !strings.HasPrefix(s.Name(), "List") && !isUpperBound(s, w.root):
		// A list's own reading may be all of its time, but not that of one key.
		w.addWait(sign(waitClue, s, source, "a request waited "+words.Duration(s.Duration())+" for storage", ""), s.Failed() || w.root.Failed())
	}
	for _, child := range s.Children {
		w.visit(child, source)
	}
}

// isUpperBound is true of a read that other work may have followed.
func isUpperBound(s, root *tree.Span) bool {
	return s.Text(attr.Estimated) == attr.EndAtMost && root.Text(attr.Verb) != "get"
}

// webhookName falls back on the name of an audit annotation, which names no webhook.
func webhookName(s *tree.Span) string {
	return cmp.Or(s.Text(attr.Webhook), strings.ReplaceAll(s.Name(), "-", " ")+"s")
}

func (w *work) addCall(s *tree.Span) {
	kind, wait := callClue, s
	if s.Service() == "kine" {
		kind = sqlClue
	} else if s.Has(attr.RangeEnd) && w.isLarge() {
		// Of a large read, only the wait for raft is not its own doing.
		if len(s.Children) == 0 || !strings.HasPrefix(s.Children[0].Name(), "agreement") {
			return
		}
		wait = s.Children[0]
	}
	w.addWait(sign(kind, wait, s, took(s.Service()+" "+s.Name(), s), s.Instance()), s.Failed())
}

func (w *work) addWait(s *spell, failed bool) {
	if s.length() < shortestWait {
		return
	}
	lost := failed || s.length() >= etcdTimeout
	if w.longest == nil || s.length() > w.longest.length() {
		w.longest, w.isLost = &spell{from: s.from, to: s.to}, lost
	}
	w.waited = max(w.waited+s.length()/2, s.length()) // both sides may have logged it
	w.addToStorage(s, lost)
}

func (e *Explainer) addToStorage(s *spell, lost bool) {
	if lost {
		s.to = s.from
		e.lost.add(s)
	} else {
		e.storage.add(s)
	}
}

// addRequest puts a slow request down to the one thing that took most of its time.
func (w *work) addRequest() {
	root, own := w.root, w.root.OwnTimes()
	length := root.Slowness()
	times, layer := tree.ByLayer(own)
	if root.Has(attr.Streaming) {
		delete(times, tree.LayerUnknown)
	}
	if length >= w.threshold {
		w.count(times, layer)
	}

	victim := sign(requestClue, root, root, took(root.Name(), root), "")
	victim.seen[requestClue].length = length
	if victim.victims.add(cmp.Or(root.Client(), "unknown"), sum{1, length}); root.Failed() {
		victim.failed = 1
		w.failed++
	}
	isList := root.Text(attr.Verb) == "list"
	switch refused := root.Text(attr.Layer) == attr.LayerQueue; {
	case times[attr.LayerWebhook] >= length/2 && times[attr.LayerWebhook] > 0:
		victim.signs, victim.busy = 0, 0
		trackOf(w.webhooks, slowestWebhook(root)).add(victim)
	case refused, times[attr.LayerQueue] >= length/2 && length >= w.threshold:
		victim.seen[ownClue] = victim.seen[requestClue]
		if victim.seen[ownClue].Text = ""; length >= w.threshold {
			victim.seen[ownClue].Text = fmt.Sprintf("%s waited %s before its handler began", root.Name(), words.Duration(times[attr.LayerQueue]))
		}
		if victim.seen[ownClue].who = root.Text(attr.PriorityLevel); refused {
			victim.seen[failureClue] = victim.seen[requestClue]
			victim.seen[failureClue].Text = root.Name() + " was turned away with 429"
		}
		victim.seen[requestClue] = sighting{}
		w.queue.add(victim)
	case w.waited >= length/3 && w.longest != nil:
		victim.from, victim.to, victim.until, victim.signs, victim.busy = w.longest.from, w.longest.to, w.longest.to, 0, 0
		w.addToStorage(victim, w.isLost)
	case length < w.threshold:
	case isList && (w.isLarge() || times[attr.LayerResponse] >= length/2):
		w.listTrack().add(sign(ownClue, root, root, took(root.Name()+w.size(), root), ""))
	// With no Trace block, a dotted group may be an aggregated API, whose time is another server's.
	case isList && !root.Failed() && (layer != tree.LayerUnknown || !strings.Contains(root.Text(attr.Group), ".")):
		w.listTrack().add(victim)
	default:
		// A request that hung until a timeout was hit when it began.
		middle := root.Start().Add(min(length/2, 2*time.Second))
		if root.Failed() {
			middle = root.Start().Add(slow / 2)
		}
		victim.from, victim.to = middle, middle
		w.unexplained.add(victim)
	}
}

func (w *work) listTrack() *track {
	return trackOf(w.lists, strings.TrimSuffix("list "+w.root.Text(attr.Resource)+" by "+w.root.Client(), " by "))
}

func slowestWebhook(root *tree.Span) (name string) {
	var longest time.Duration
	root.Walk(func(s *tree.Span) {
		if s.Text(attr.Layer) == attr.LayerWebhook && s.Duration() > longest && (s.Has(attr.Webhook) || s.Has(attr.Estimated)) {
			name, longest = webhookName(s), s.Duration()
		}
	})
	return name
}

func (w *work) count(times map[string]time.Duration, layer string) {
	root, whole := w.root, sum{1, w.root.Slowness()}
	for name, spent := range times {
		if spent >= time.Millisecond {
			w.layers.add(name, sum{1, spent})
		}
	}
	w.clients.add(cmp.Or(root.Client(), "unknown"), whole)
	w.resources.add(cmp.Or(root.Text(attr.Resource), root.Text(attr.Path), "unknown"), whole)
	describe := func() Request {
		return Request{
			Start: root.Start(), Seconds: seconds(root.Slowness()), Name: root.Name(), Object: root.Object(), Client: root.Client(),
			Error: root.Status().Message(), Layer: layer, AuditID: root.Text(attr.AuditID), TraceID: root.TraceID().String(), Source: root.Source(),
		}
	}
	if w.slowest.Offer(root.Slowness(), describe); isLock(root.Text(attr.Resource)) {
		w.leases.addRenewal(describe())
	}
}
