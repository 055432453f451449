// Package explain says what was slow, when, and why. It reads only the
// converter's traces, keeps a bounded amount of them, and claims no more than
// they show. docs/explain.md gives its rules.
package explain

import (
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/loops"
)

// The causes of an incident. Their names and the JSON fields are a public contract.
const (
	EtcdDisk      = "etcd-disk"
	EtcdLeader    = "etcd-leader"
	EtcdDefrag    = "etcd-defrag"
	EtcdStall     = "etcd-stall"
	Kine          = "kine"
	Webhook       = "webhook"
	ExpensiveList = "expensive-list"
	Queueing      = "queueing"
	Unknown       = "unknown"
)

// Report is the whole diagnosis.
type Report struct {
	Summary string `json:"summary"`
	// Incidents are in time order, and Causes sums them up, worst first.
	Incidents  []Incident   `json:"incidents"`
	Causes     []Cause      `json:"causes"`
	Layers     []Share      `json:"layers"`
	Clients    []Share      `json:"clients"`
	Resources  []Share      `json:"resources"`
	LostLeases []LostLease  `json:"lost_leases"`
	Stuck      []loops.Loop `json:"stuck_controllers"`
	Slowest    []Request    `json:"slowest"`
	Caveat     string       `json:"caveat"`
}

// Incident is a stretch of time in which one thing made work slow.
type Incident struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Cause   string    `json:"cause"`
	Culprit string    `json:"culprit"`
	Summary string    `json:"summary"`
	// Requests counts the slow or failed requests that are put down to it.
	Requests int        `json:"requests"`
	Failed   int        `json:"failed"`
	Victims  []Share    `json:"victims"`
	Evidence []Evidence `json:"evidence"`
	NextStep string     `json:"next_step"`

	harm    time.Duration
	victims tally
}

// Cause sums up the incidents that have one cause.
type Cause struct {
	Cause string `json:"cause"`
	// Culprits are listed worst first.
	Culprits  []string `json:"culprits"`
	Incidents int      `json:"incidents"`
	Seconds   float64  `json:"seconds"`
	Requests  int      `json:"requests"`
	Failed    int      `json:"failed"`
	Victims   []Share  `json:"victims"`
	Worst     Incident `json:"worst"`

	harm              time.Duration
	victims, culprits tally
	during            track
}

// Evidence is a log entry.
type Evidence struct {
	// Source is FILE:LINE.
	Source  string `json:"source"`
	Text    string `json:"text"`
	TraceID string `json:"trace_id"`
}

// Share is the part of the slow requests' time that something accounts for.
type Share struct {
	Name     string  `json:"name"`
	Requests int     `json:"requests"`
	Seconds  float64 `json:"seconds"`
	Share    float64 `json:"share"`
}

// Request is one slow request.
type Request struct {
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	Name    string    `json:"name"`
	Object  string    `json:"object"`
	Client  string    `json:"client"`
	Error   string    `json:"error"`
	// Layer is where most of its time went.
	Layer   string `json:"layer"`
	AuditID string `json:"audit_id"`
	TraceID string `json:"trace_id"`
	Source  string `json:"source"`
}

// LostLease is a leader lease that could not be renewed. Losses holds every time
// that it was lost, and the rest describes the loss of which the logs say most.
type LostLease struct {
	Losses  []time.Time `json:"losses"`
	Time    time.Time   `json:"time"`
	Lease   string      `json:"lease"`
	Service string      `json:"service"`
	Source  string      `json:"source"`
	// Renewal is the slowest request for the lease just before, and Cause that of an incident then.
	Renewal *Request `json:"renewal,omitempty"`
	Cause   string   `json:"cause"`
	Summary string   `json:"summary"`
}
