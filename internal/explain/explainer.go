package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/loops"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
	"github.com/kubelag/kubelag/internal/model/words"
)

// slow is the apiserver's own bar.
const slow = 500 * time.Millisecond

// Explainer gathers what Report needs, from traces in roughly the order of their times.
type Explainer struct {
	threshold time.Duration
	// storage holds the waits for etcd that ended well. lost holds the starts
	// of those that hung until a timeout, which say nothing of when it recovered.
	storage, lost track
	// unexplained holds the middles of slow requests that show no cause of their own.
	unexplained, queue track
	webhooks, lists    map[string]*track
	// leaders and members give each term's leader, and each member id's name.
	leaders map[int]string
	members map[string]string

	layers, clients, resources tally
	failed, traces             int
	slowest                    tree.Slowest[Request]
	loops                      loops.Finder
	leases                     leases
}

// New returns an empty Explainer, for which a request is slow from threshold.
func New(threshold time.Duration) *Explainer {
	return &Explainer{
		threshold: min(threshold, slow),
		storage:   track{gap: 900 * time.Millisecond}, lost: track{gap: slow}, unexplained: track{gap: slow}, queue: track{gap: 2 * time.Second},
		webhooks: map[string]*track{}, lists: map[string]*track{}, leaders: map[int]string{}, members: map[string]string{},
		slowest: tree.Slowest[Request]{Limit: 5},
	}
}

// Add takes a trace.
func (e *Explainer) Add(root *tree.Span) {
	switch {
	case e.loops.Add(root):
	case root.Has(attr.Event):
		e.addEvent(root)
	default:
		e.addWork(root)
	}
	if e.traces++; e.traces%1024 == 0 {
		e.bound()
	}
}

// Limits on what is kept, far above what one screen shows.
const (
	maxSpells = 20_000
	maxTracks = 500
)

func (e *Explainer) bound() {
	tracks := []*track{&e.storage, &e.lost, &e.unexplained, &e.queue}
	tracks = slices.AppendSeq(slices.AppendSeq(tracks, maps.Values(e.webhooks)), maps.Values(e.lists))
	spells := 0
	for _, t := range tracks {
		spells += len(t.spells)
	}
	for _, t := range tracks {
		if spells > maxSpells && len(t.spells) > maxSpells/len(tracks) {
			t.shrink()
		}
	}
}

// trackOf returns the track of one webhook or one kind of list.
func trackOf(tracks map[string]*track, name string) *track {
	if tracks[name] == nil && len(tracks) >= maxTracks {
		name = "others"
	}
	if tracks[name] == nil {
		tracks[name] = &track{gap: time.Second}
	}
	return tracks[name]
}

// Report may be called once, after the last Add.
func (e *Explainer) Report() Report {
	r := Report{
		Incidents: e.incidents(), Layers: e.layers.top(8), Clients: e.clients.top(3), Resources: e.resources.top(3),
		Slowest: e.slowest.List(), Stuck: []loops.Loop{},
		Caveat: "Only slow work is logged, so these figures describe the slow requests, not all traffic.",
	}
	r.Causes, r.LostLeases = causesOf(r.Incidents), e.leases.report(r.Incidents)
	for _, l := range e.loops.Loops() {
		if l.State != loops.Settled {
			r.Stuck = append(r.Stuck, l)
		}
	}
	r.Summary = e.summary(&r)
	return r
}

func causesOf(incidents []Incident) []Cause {
	causes := []Cause{}
	for _, in := range incidents {
		i := slices.IndexFunc(causes, func(c Cause) bool { return c.Cause == in.Cause })
		if i < 0 {
			i, causes = len(causes), append(causes, Cause{Cause: in.Cause, Worst: in})
		}
		c := &causes[i]
		c.Incidents, c.Requests, c.Failed, c.harm = c.Incidents+1, c.Requests+in.Requests, c.Failed+in.Failed, c.harm+in.harm
		if c.during.add(&spell{from: in.Start, to: in.End}); in.Culprit != "" {
			c.culprits.add(in.Culprit, sum{in.Requests, in.harm})
		}
		if c.victims.merge(in.victims); in.harm > c.Worst.harm {
			c.Worst = in
		}
	}
	for i := range causes {
		c := &causes[i]
		var total time.Duration
		for _, s := range c.during.spells {
			total += s.length()
		}
		c.Seconds, c.Victims, c.Culprits = seconds(total), c.victims.mostHit(), append([]string{}, c.culprits.names()...)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.harm, a.harm) })
	return causes
}

func (e *Explainer) summary(r *Report) string {
	var said []string
	requests := e.clients.total.requests
	slowOnes := words.Count(requests, "slow request")
	if e.failed > 0 {
		slowOnes += " and " + words.Count(e.failed, "failure")
	}
	switch n := len(r.Incidents); {
	case n > 0:
		first, last := r.Incidents[0].Start, r.Incidents[0].End
		for _, in := range r.Incidents {
			last = later(last, in.End)
		}
		said = append(said, words.Count(n, "incident")+" "+period(first, last))
		if requests > 0 {
			said[0] += ", with " + slowOnes
		}
	case requests > 0:
		said = append(said, "No incident: "+slowOnes+", too few at a time to show a cause")
	case len(e.storage.spells) > 0:
		said = append(said, "No incident: etcd had a few slow calls, too few at a time to show a cause")
	case len(r.LostLeases)+len(r.Stuck) == 0:
		said = append(said, "Nothing was slow in these logs")
	}
	if e.failed > 0 && requests == 0 {
		said = append(said, words.Count(e.failed, "request")+" failed quickly")
	}
	if n := len(r.LostLeases); n > 0 {
		said = append(said, words.Count(n, "leader lease")+" lost")
	}
	states := map[string]int{}
	for _, l := range r.Stuck {
		states[l.State]++
	}
	if n := states[loops.Failing]; n > 0 {
		said = append(said, words.Count(n, "object")+" kept failing to reconcile")
	}
	if n := states[loops.Repeating]; n > 0 {
		said = append(said, words.Count(n, "object")+" kept being reconciled, with no success logged")
	}
	return strings.Join(said, ". ") + "."
}

func period(from, to time.Time) string {
	if from.Format(time.DateOnly) == to.Format(time.DateOnly) {
		return fmt.Sprintf("on %s from %s to %s UTC", from.Format(time.DateOnly), from.Format(time.TimeOnly), to.Format(time.TimeOnly))
	}
	return fmt.Sprintf("from %s to %s UTC", from.Format(time.DateTime), to.Format(time.DateTime))
}
