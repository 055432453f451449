package record

import "time"

// Stated is what a controller says of a reconcile as it ends.
type Stated struct {
	Length time.Duration `json:"length"`
	// Outcome is a value of attr.Outcome.
	Outcome string `json:"outcome"`
	// OnlySlow means that this controller's quick reconciles are left out.
	OnlySlow bool `json:"only_slow,omitempty"`
	// Phases are sums with no position: only Name and Length are set.
	Phases []Item `json:"phases,omitempty"`
}

// TripLine says which of client-go's lines a RoundTrip was read from.
type TripLine uint8

// Which of these a round trip writes depends on the version and the verbosity.
const (
	ResponseLine TripLine = iota
	RequestLine
	StatisticsLine
	AuditIDLine
)

// RoundTrip is a request as its client logged it. It has no place for a query, a header or a body.
type RoundTrip struct {
	From   TripLine `json:"from,omitempty"`
	Method string   `json:"method,omitempty"`
	Host   string   `json:"host,omitempty"`
	Path   string   `json:"path,omitempty"`
	Watch  bool     `json:"watch,omitempty"`
	// Discovery marks a request that asks which APIs there are.
	Discovery bool `json:"discovery,omitempty"`
	// Status is 0 if no response came.
	Status      int    `json:"status,omitempty"`
	AuditID     string `json:"audit_id,omitempty"`
	ReconcileID string `json:"reconcile_id,omitempty"`
	// Steps are in the order in which they happen. Only Name and Length are set.
	Steps []Item `json:"steps,omitempty"`

	// Served is the record of the same request in the server's logs, and ServedIn its length there. The join sets them.
	Served   ID            `json:"served,omitempty"`
	ServedIn time.Duration `json:"served_in,omitempty"`
}

// RoundTrip returns the round trip that r is a line of, or nil.
func (r *Record) RoundTrip() *RoundTrip {
	if r.Event == nil {
		return nil
	}
	return r.Event.Trip
}
