package fact

// Kind says what a fact is. Its value reads as the fact's name in a report.
type Kind string

// Facts about a host.
const (
	KubeletLate    Kind = "the kubelet's loop ran late"
	CoreStuck      Kind = "a CPU core made no progress"
	TimerLate      Kind = "a timer interrupt overran"
	Paused         Kind = "the host stood still"
	Suspended      Kind = "the host was suspended, or its clock was set"
	ClockJumped    Kind = "the wall clock jumped"
	Silence        Kind = "an apiserver took and answered no request"
	ClocksDiffer   Kind = "the clocks of etcd's members differ"
	TaskHung       Kind = "a process hung on I/O"
	OOMKill        Kind = "a process was killed for lack of memory"
	LimitKill      Kind = "a process was killed at its memory limit"
	MemoryPressure Kind = "a node was short of memory"
	CPULimit       Kind = "a server has a CPU limit"
)

// Facts about processes.
const (
	Started     Kind = "a process started"
	Refilled    Kind = "an apiserver filled its informers, as it does when it starts"
	Serving     Kind = "a server began to listen"
	Verbose     Kind = "a server logs Trace blocks"
	Stopping    Kind = "a server was told to stop"
	Exited      Kind = "a control-plane process exited"
	Ended       Kind = "a container ended"
	StartFailed Kind = "the apiserver failed to start"
	CrashLoop   Kind = "a control-plane container kept failing"
	ProbeFailed Kind = "a control-plane container failed a probe"
)

// Facts about etcd, and what stands in for it.
const (
	SlowSync         Kind = "etcd's fdatasync took over a second"
	LateHeartbeat    Kind = "etcd's leader sent a heartbeat late"
	ReadIndexSlow    Kind = "etcd's reads waited for raft"
	Election         Kind = "etcd's leader changed"
	Campaign         Kind = "an etcd member stood for election"
	LeaderError      Kind = "a call failed because etcd's leader was lost"
	LeaderCutOff     Kind = "a call failed because etcd's leader was out of reach"
	Voted            Kind = "an etcd member got a vote"
	Handover         Kind = "etcd's leader handed over"
	MemberChange     Kind = "etcd's membership changed"
	QuorumLost       Kind = "etcd's leader lost its quorum"
	NotJoined        Kind = "an etcd member could not reach a quorum"
	PeerLost         Kind = "an etcd member could not reach a peer"
	SnapshotSent     Kind = "etcd sent a snapshot of its database"
	Defragmented     Kind = "etcd was defragmented"
	CompactionFailed Kind = "compaction failed"
	QuotaExceeded    Kind = "etcd was over its quota"
	StoreRefused     Kind = "the datastore refused connections"
	StoreTimeout     Kind = "etcd timed out"
	StoreDeadline    Kind = "a call to the datastore ran out of time"
	StoreBacklog     Kind = "etcd turned calls away to catch up"
	KineError        Kind = "kine's database failed a call"
	DqliteError      Kind = "dqlite failed a call"
)

// Facts about the apiserver, and what it calls.
const (
	WebhookFailed     Kind = "a call to an admission webhook failed"
	ConversionFailed  Kind = "a call to a conversion webhook failed"
	AuthWebhookFailed Kind = "a call to an authentication or authorization webhook failed"
	EncryptionFailed  Kind = "encryption or decryption failed"
	APIServiceFailed  Kind = "an aggregated API did not answer"
	CacheFailed       Kind = "a watch cache could not be filled"
	CacheBehind       Kind = "a watch cache was behind"
)

// Facts that clients log.
const (
	Throttled     Kind = "a client waited for its own rate limiter"
	APIRefused    Kind = "the apiserver refused connections"
	APISilent     Kind = "the apiserver did not answer a client"
	RenewalFailed Kind = "a lease could not be renewed"
	LeaseLost     Kind = "a leader lease was lost"
)

// IsTrouble is false for what a healthy cluster logs too.
func (k Kind) IsTrouble() bool {
	switch k {
	case Started, Refilled, Serving, Verbose, Stopping, Election, Campaign, Voted, Handover, MemberChange, SnapshotSent, Defragmented, TimerLate, CPULimit:
		return false
	}
	return true
}
