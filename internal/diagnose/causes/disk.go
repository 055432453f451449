package causes

import (
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/episode"
	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/words"
)

var etcdDisk = &Cause{
	Name:     EtcdDisk,
	Explains: append([]string{EtcdLeader}, stallSymptoms...),
	Check:    "`etcd_disk_wal_fsync_duration_seconds`",
	Examine:  examineDisk,
}

func examineDisk(e *episode.Episode) Finding {
	if !e.In(episode.StoreLane) {
		return Finding{}
	}
	if syncs := own(e, fact.SlowSync); len(syncs) > 0 {
		sync := longestFact(syncs)
		return diskFinding(e, Confirmed, sync.Writer, "etcd's disk stalled: a sync took "+words.Duration(sync.Length)+".", citeSync(sync))
	}
	if !waitedInRaft(e) || len(own(e, fact.Election)) > 0 {
		return Finding{Fit: NotRuledOut}
	}
	// With peers, it is the leader's disk that holds everyone up.
	member, known := slowestMember(e), true
	if e.History.HasPeers() {
		member, known = e.History.LeaderBefore(e.End)
	}
	if sync := syncNear(e, member); sync != nil && known {
		summary := "Calls waited for etcd's log to be synced, as they did " + words.Duration(-e.Overlap(episode.During(sync))) +
			" away, when a sync took " + words.Duration(sync.Length) + "."
		found := diskFinding(e, Likely, sync.Writer, summary, citeSync(sync))
		found.Against = "etcd logs no sync under a second, so no line is about this stall itself."
		return found
	}
	return Finding{Fit: NotRuledOut}
}

func diskFinding(e *episode.Episode, fit Fit, member fact.Writer, summary string, evidence []Evidence) Finding {
	return Finding{
		Fit: fit, Culprit: member.String(), Summary: summary, Evidence: append(evidence, citeWaits(e)...),
		Next: "Find what else uses the disk on " + member.Place() + ", with `iostat -x 1`. etcd needs 99% of its syncs under 10 ms: `etcd_disk_wal_fsync_duration_seconds`.",
	}
}

func citeSync(sync *fact.Fact) []Evidence {
	return cite(took("fdatasync", sync.Length, "", ""), sync.Line)
}

// waitedInRaft reports whether etcd's own calls show the stall, and spent it waiting for raft, as on a slow disk.
func waitedInRaft(e *episode.Episode) bool {
	calls := e.Calls()
	var inRaft, inAll time.Duration
	for _, w := range calls {
		if w.Raft > 0 || w.Computing.Length > 0 { // it has steps
			inRaft, inAll = inRaft+w.Raft, inAll+w.Length()
		}
	}
	// A frozen etcd logs only the few calls that it had begun.
	return len(calls) > 0 && 2*len(calls) >= len(clientWaits(e)) && 2*inRaft >= inAll
}

// syncNear returns the member's slow sync that is nearest in time, if it is near enough to speak for the episode.
func syncNear(e *episode.Episode, member fact.Writer) (nearest *fact.Fact) {
	// A disk that hangs is seldom well ten minutes before or after.
	distance := 10 * time.Minute
	for i := range e.History.Syncs {
		sync := &e.History.Syncs[i]
		if apart := -e.Overlap(episode.During(sync)); apart < distance && sync.Writer.Is(member) {
			nearest, distance = sync, apart
		}
	}
	return nearest
}
