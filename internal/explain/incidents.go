package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/words"
)

// least signs make an incident: one slow request is none.
const least = 3

// incidents tells cause from victim. A stalled etcd fills the queues and slows
// everything, so it claims whatever happened during it; only a large list that
// kept etcd busy throughout claims the stall instead.
func (e *Explainer) incidents() []Incident {
	e.placeLostWaits()
	e.storage.spells = slices.DeleteFunc(e.storage.spells, func(s *spell) bool { return !isStall(s) })
	e.placeUnjoinedReads()
	e.clearSmallLists()
	found := []Incident{}
	bursts := recurring(e.lists, 0, always)
	e.storage.spells = slices.DeleteFunc(e.storage.spells, func(s *spell) bool {
		return !hasOwnCause(s) && absorbInto(bursts, s, func(list *spell) bool { return list.busy >= list.length()*3/4 && !list.from.After(s.from) })
	})
	lists := recurring(e.lists, time.Minute, func(s *spell) bool { return !e.absorbIntoStall(s) })
	webhooks := recurring(e.webhooks, time.Minute, always)
	queues := slices.DeleteFunc(e.queue.spells, func(s *spell) bool { return e.absorbIntoStall(s) || s.signs < least })
	rest := track{gap: 5 * time.Second}
	for _, s := range e.unexplained.spells {
		s.from, s.to = s.from.Add(-slow/2), s.to.Add(slow/2)
		switch {
		case e.absorbIntoStall(s):
		case absorbInto(lists, s, func(list *spell) bool { return list.busy >= list.length()/2 }):
		// Webhook calls under 500 ms are not printed, so they may or may not be the reason.
		case slices.ContainsFunc(webhooks, func(w *spell) bool { return w.overlap(s) > 0 }):
		default:
			s.to = later(s.to, s.until)
			rest.add(s)
		}
	}
	rest.spells = slices.DeleteFunc(rest.spells, func(s *spell) bool { return mergeIntoQueue(queues, s) })
	leader := "" // only a leader sends heartbeats, and it stays one until an election
	for _, s := range e.storage.spells {
		found = append(found, e.stallIncident(s, leader))
		if leader = cmp.Or(s.seen[heartbeatClue].who, leader); s.seen[electionClue].count > 0 {
			leader = ""
		}
	}
	for _, s := range queues {
		found = append(found, queueIncident(s))
	}
	for _, s := range webhooks {
		found = append(found, webhookIncident(s))
	}
	for _, s := range lists {
		found = append(found, listIncident(s))
	}
	for _, s := range rest.spells {
		if s.signs >= least {
			found = append(found, incident(s, Unknown, "", "Requests took up to "+words.Duration(s.longest())+", and these logs do not say where."))
		}
	}
	slices.SortStableFunc(found, func(a, b Incident) int { return a.Start.Compare(b.Start) })
	return found
}

// placeUnjoinedReads gives etcd's large reads to the lists of that resource
// then. Lists that run side by side are too alike to be joined one to one.
func (e *Explainer) placeUnjoinedReads() {
	names := slices.Sorted(maps.Keys(e.lists))
	for _, key := range names {
		for _, name := range names {
			resource, _, _ := strings.Cut(strings.TrimPrefix(name, "list "), " ")
			if strings.HasPrefix(key, "list /") && strings.Contains(key+"/", "/"+resource+"/") {
				e.lists[key].spells = slices.DeleteFunc(e.lists[key].spells, func(read *spell) bool {
					return absorbInto(e.lists[name].spells, read, always)
				})
			}
		}
	}
}

// clearSmallLists judges the lists whose size is not logged, as in 1.34 when
// the cache answers within 5 s. They are a cause only if twice as slow as all else then.
func (e *Explainer) clearSmallLists() {
	var cleared []*spell
	for _, name := range slices.Sorted(maps.Keys(e.lists)) {
		e.lists[name].spells = slices.DeleteFunc(e.lists[name].spells, func(s *spell) bool {
			if s.seen[ownClue].count == 0 && max(e.storage.longestDuring(s), e.unexplained.longestDuring(s)) > s.longest()/2 {
				cleared = append(cleared, s)
				return true
			}
			s.victims = tally{} // a cause is not its own victim
			return false
		})
	}
	for _, s := range cleared {
		e.unexplained.add(s)
	}
}

func always(*spell) bool { return true }

// recurring lists the spells of webhooks or lists that have enough signs. These
// are slow on and off, so with a gap it first merges those that count across it.
func recurring(tracks map[string]*track, gap time.Duration, counts func(*spell) bool) (found []*spell) {
	for _, name := range slices.Sorted(maps.Keys(tracks)) {
		t := tracks[name]
		if gap > 0 {
			t = &track{gap: gap}
			for _, s := range tracks[name].spells {
				if counts(s) {
					t.add(s)
				}
			}
		}
		for _, s := range t.spells {
			if s.name = name; s.signs >= least {
				found = append(found, s)
			}
		}
	}
	return found
}

// placeLostWaits gives each wait that hung to the stall in which it began. A
// write that an election lost hangs on into the next stall, and must not join the two.
func (e *Explainer) placeLostWaits() {
	for _, s := range e.lost.spells {
		if first, last := e.storage.around(s.from, s.to, e.storage.gap); first < last {
			stall := e.storage.spells[first]
			stall.from, stall.signs = earlier(stall.from, s.from), stall.signs+s.signs
			stall.absorb(s)
			continue
		}
		// Nothing ended well then: for all that is known, it lasted until these gave up.
		s.to = s.until
		e.storage.add(s)
	}
}

func hasOwnCause(s *spell) bool {
	return s.seen[syncClue].count+s.seen[electionClue].count+s.seen[defragClue].count > 0
}

// isStall passes over a hiccup: a few calls of a tenth of a second, or one slow request seen from both sides.
func isStall(s *spell) bool {
	waits := max(s.seen[callClue].count+s.seen[sqlClue].count, s.seen[waitClue].count)
	return s.seen[syncClue].count > 0 || s.seen[defragClue].length >= slow || s.seen[electionClue].count > 0 && waits > 0 ||
		waits >= least && s.longest() >= slow || waits >= 4*least && s.length() >= time.Second
}

func absorbInto(causes []*spell, s *spell, isDense func(*spell) bool) bool {
	i := slices.IndexFunc(causes, func(cause *spell) bool { return cause.overlap(s) >= s.length()*3/4 && isDense(cause) })
	if i >= 0 {
		causes[i].absorb(s)
	}
	return i >= 0
}

// mergeIntoQueue is for an audit log that shows only the refusals: the slow
// requests of the client that filled a queue then were in that queue too.
func mergeIntoQueue(queues []*spell, s *spell) bool {
	i := slices.IndexFunc(queues, func(q *spell) bool {
		return q.overlap(s) >= 0 && q.victims.majority() != "" && q.victims.majority() == s.victims.majority()
	})
	if i >= 0 {
		queues[i].merge(s)
	}
	return i >= 0
}

func (e *Explainer) absorbIntoStall(s *spell) bool {
	first, last := e.storage.around(s.from, s.to, slow)
	if first == last {
		return false
	}
	var covered time.Duration
	stalls := e.storage.spells[first:last]
	for _, stall := range stalls {
		covered += stall.overlap(s) + slow
	}
	if covered < s.length()/2 {
		return false
	}
	s.seen[ownClue], s.seen[failureClue] = sighting{}, sighting{}
	slices.MaxFunc(stalls, func(a, b *spell) int { return cmp.Compare(a.overlap(s), b.overlap(s)) }).absorb(s)
	return true
}

var nextSteps = map[string]string{
	EtcdDisk:      "Find what else used that member's disk then. etcd needs a fast disk of its own.",
	EtcdLeader:    "Find out why the former leader went silent: its node's CPU, disk and network, or a restart.",
	EtcdDefrag:    "Defragment one member at a time, off-peak, after taking it out of the apiservers' list.",
	EtcdStall:     "Look at etcd's node then: disk latency (syncs under 1 s are not logged), CPU throttling, VM pauses.",
	Kine:          "Check the size of the kine table and that compaction keeps up; then the database's disk.",
	Webhook:       "Look at that webhook's pods. Narrow its rules and selectors, and lower timeoutSeconds.",
	ExpensiveList: "Have that client use a watch or an informer, or page with limit and narrow with a selector.",
	Queueing:      "Look at apiserver_flowcontrol_current_inqueue_requests. Give the busiest client a FlowSchema of its own, or slow it down.",
	Unknown:       "Add the apiserver's Trace blocks (--vmodule=trace=2) and etcd's logs; with those, look at the apiserver's CPU and memory.",
}

func incident(s *spell, cause, culprit, summary string) Incident {
	in := Incident{
		Start: s.from, End: s.to, Cause: cause, Culprit: culprit, Summary: summary, NextStep: nextSteps[cause],
		Requests: s.victims.total.requests, Failed: s.failed, Victims: s.victims.mostHit(), Evidence: []Evidence{}, victims: s.victims,
		// A failure weighs as much as ten seconds' wait.
		harm: max(s.victims.total.time, s.busy/2) + time.Duration(s.failed)*10*time.Second,
	}
	for _, seen := range s.seen {
		if seen.Text != "" && len(in.Evidence) < 3 {
			in.Evidence = append(in.Evidence, seen.Evidence)
		}
	}
	return in
}

// stallIncident takes the member that led before the stall, if its heartbeats showed that.
func (e *Explainer) stallIncident(s *spell, leader string) Incident {
	upTo := func(c clue) string { return words.Duration(s.seen[c].length) }
	switch seen := &s.seen; {
	case seen[defragClue].length >= s.length()/2 && seen[defragClue].count > 0:
		return incident(s, EtcdDefrag, seen[defragClue].who, "A defragmentation locked the database for "+upTo(defragClue)+".")
	case seen[syncClue].count > 0:
		summary := "etcd's disk stalled: a sync took " + upTo(syncClue)
		if seen[electionClue].count > 0 {
			summary += ", and there was an election"
		}
		return incident(s, EtcdDisk, seen[syncClue].who, summary+".")
	case seen[electionClue].count > 0:
		former := 0
		for term := range e.leaders {
			if term < s.term {
				former = max(former, term)
			}
		}
		return incident(s, EtcdLeader, cmp.Or(e.members[e.leaders[former]], e.leaders[former], leader), "etcd lost its leader, and calls waited for the next.")
	case seen[sqlClue].count > 0:
		return incident(s, Kine, seen[sqlClue].who, "The SQL database under kine was slow: a query took "+upTo(sqlClue)+".")
	case seen[heartbeatClue].count > 0:
		return incident(s, EtcdStall, seen[heartbeatClue].who, "etcd's leader was late with its heartbeats, as on a slow disk or a starved CPU.")
	case seen[callClue].count < seen[waitClue].count/4 || seen[callClue].count == 0:
		return incident(s, EtcdStall, "", "The apiserver waited up to "+upTo(waitClue)+" for storage, and no etcd log shows why. A frozen etcd logs nothing, and a starved apiserver looks the same.")
	}
	return incident(s, EtcdStall, "", "etcd's calls took up to "+upTo(callClue)+", and its log does not say why.")
}

func webhookIncident(s *spell) Incident {
	summary := words.Count(s.signs, "call") + " to this webhook failed."
	if slowest := s.seen[ownClue]; slowest.count > 0 {
		summary = fmt.Sprintf("%s to this webhook were slow or failed, taking up to %s.", words.Count(s.signs, "call"), words.Duration(slowest.length))
	}
	return incident(s, Webhook, s.name, summary)
}

func listIncident(s *spell) Incident {
	summary := fmt.Sprintf("%s took %s in all.", words.Count(s.signs, "large list"), words.Duration(s.busy))
	if s.seen[ownClue].count == 0 {
		summary = fmt.Sprintf("%s took %s in all, far longer than other requests. Their size is not logged.", words.Count(s.signs, "list"), words.Duration(s.busy))
	}
	if s.victims.total.requests > 0 {
		summary += " Other requests were slow meanwhile."
	}
	return incident(s, ExpensiveList, s.name, summary)
}

func queueIncident(s *spell) Incident {
	summary := "Requests waited before their handler began: in priority and fairness, or in authentication."
	if refused := s.seen[failureClue].count; refused > 0 {
		summary = "Priority and fairness queued requests, and turned " + words.Number(refused) + " away."
	}
	var culprit []string
	// A client that is most of a queue is the one that fills it.
	if client := s.victims.majority(); client != "" {
		culprit = append(culprit, client)
	}
	if level := s.seen[ownClue].who; level != "" {
		culprit = append(culprit, "priority level "+level)
	}
	return incident(s, Queueing, strings.Join(culprit, " in "), summary)
}
