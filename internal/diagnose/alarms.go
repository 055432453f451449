package diagnose

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

const (
	// ripe is how long after its first line an incident opens at the earliest. The join takes
	// 8 s of it. The rest lets a cause take in its effects, which would open on their own.
	ripe = 15 * time.Second
	// recentIDs is far more incidents than end while one episode is held.
	recentIDs = 256
)

// alarms follows the incidents that have been announced. Each glance makes its
// incidents anew, so an alarm knows its own again by their times and causes.
type alarms struct {
	Open   []*alarm `json:"open,omitempty"`
	Unread []news   `json:"unread,omitempty"`
	// Recent holds the latest ids, so that none is given twice.
	Recent []string `json:"recent,omitempty"`
	// Reached is the time that the logs have reached, and LastTold that of the last event.
	Reached  time.Time `json:"reached,omitzero"`
	LastTold time.Time `json:"last_told,omitzero"`
}

// alarm is an open incident, as it was when it was last seen.
type alarm struct {
	ID       string    `json:"id"`
	Incident *incident `json:"incident"`
	Seen     time.Time `json:"seen"`
}

// news is an Event in the form that is saved.
type news struct {
	ID       string    `json:"id"`
	State    string    `json:"state"`
	Time     time.Time `json:"time"`
	Incident *incident `json:"incident"`
}

// update takes the incidents that have just closed, and those that go on. All that began before complete is known.
func (s *alarms) update(now, complete time.Time, ended, ongoing []*incident) {
	alarmOf := s.match(slices.Concat(ended, ongoing))
	matched, over := map[*alarm]bool{}, map[*alarm]bool{}
	for _, in := range ended {
		a := alarmOf[in]
		if a == nil {
			a = s.open(in, now)
		}
		in.ClosedAs = a.ID
		s.tell(a.ID, Closed, in, now)
		matched[a], over[a] = true, true
	}
	for _, in := range ongoing {
		a := alarmOf[in]
		switch {
		case a != nil:
			s.follow(a, in, now)
		case now.Sub(in.since) >= ripe:
			a = s.open(in, now)
		}
		matched[a] = true
	}
	for _, a := range s.Open {
		// Until all lines of its time are in, it may come back.
		if !matched[a] && (a.Incident.End.Before(complete) || a.Seen.Before(complete)) {
			s.tell(a.ID, Withdrawn, a.Incident, now)
			over[a] = true
		}
	}
	s.Open = slices.DeleteFunc(s.Open, func(a *alarm) bool { return over[a] })
}

// likeness lists the ways in which an incident can be an alarm's, the surest first.
var likeness = []func(a, b *incident) bool{
	func(a, b *incident) bool { return a.Cause == b.Cause && a.Culprit == b.Culprit },
	func(a, b *incident) bool { return a.Cause == b.Cause },
	func(_, _ *incident) bool { return true },
}

// match gives each alarm at most one incident of its time. Where two have become one, the older alarm gets it.
func (s *alarms) match(incidents []*incident) map[*incident]*alarm {
	alarmOf := map[*incident]*alarm{}
	waiting := slices.Clone(s.Open)
	for _, alike := range likeness {
		waiting = slices.DeleteFunc(waiting, func(a *alarm) bool {
			var best *incident
			for _, in := range incidents {
				fits := alike(a.Incident, in) && a.Incident.Overlap(in.Interval) >= 0 && alarmOf[in] == nil
				if fits && (best == nil || a.distance(in) < a.distance(best)) {
					best = in
				}
			}
			if best != nil {
				alarmOf[best] = a
			}
			return best != nil
		})
	}
	return alarmOf
}

func (a *alarm) distance(in *incident) time.Duration {
	return a.Incident.Start.Sub(in.Start).Abs() + a.Incident.End.Sub(in.End).Abs()
}

func (s *alarms) open(in *incident, now time.Time) *alarm {
	a := &alarm{ID: s.newID(in), Incident: in.clone(), Seen: now}
	s.Open = append(s.Open, a)
	s.tell(a.ID, Open, in, now)
	return a
}

func (s *alarms) follow(a *alarm, in *incident, now time.Time) {
	if in.Cause != a.Incident.Cause || in.Culprit != a.Incident.Culprit {
		s.tell(a.ID, Open, in, now)
	}
	a.Incident, a.Seen = in.clone(), now
}

// newID hashes an incident as it first appears. An id that has been handed on may be taken, and is then hashed again.
func (s *alarms) newID(in *incident) string {
	id := hash(fmt.Sprintf("%d %q %q", in.Start.UnixNano(), in.Cause, in.Culprit))
	for slices.Contains(s.Recent, id) || slices.ContainsFunc(s.Open, func(a *alarm) bool { return a.ID == id }) {
		id = hash(id)
	}
	s.Recent = append(s.Recent[max(len(s.Recent)+1-recentIDs, 0):], id)
	return id
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// tell adds an event. Backends sort by time, some to the millisecond, so no two events get the same one.
func (s *alarms) tell(id, state string, in *incident, now time.Time) {
	// A flush runs ahead of the logs, and backends refuse what comes from the future.
	if now.After(s.Reached) {
		now = s.Reached
	}
	if !now.After(s.LastTold) {
		now = s.LastTold.Add(time.Millisecond)
	}
	s.LastTold = now
	s.Unread = append(s.Unread, news{ID: id, State: state, Time: now, Incident: in.clone()})
}
