package diagnose

import (
	"regexp"
	"slices"
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/causes"
)

// peak is what an incident's episodes say of their longest wait. The episode
// that shows the cause best may be a mild one, and its "up to" is not the incident's.
type peak struct {
	Cause    string            `json:"cause"`
	Summary  string            `json:"summary"`
	Length   time.Duration     `json:"length"`
	Evidence []causes.Evidence `json:"evidence,omitempty"`
}

// upTo matches a longest wait as words.Duration writes it. The "m" of "min" is Go's unit.
var upTo = regexp.MustCompile(`up to ([\d.]+) (ms|s|m|h)`)

// peakOf has no length if the summary states no longest wait.
func peakOf(j causes.Judgement) peak {
	said := upTo.FindStringSubmatch(j.Summary)
	if said == nil {
		return peak{}
	}
	length, err := time.ParseDuration(said[1] + said[2])
	if err != nil {
		return peak{}
	}
	return peak{Cause: j.Cause, Summary: j.Summary, Length: length, Evidence: j.Evidence[:min(len(j.Evidence), 1)]}
}

// account returns the summary and the evidence of the whole incident.
func (in *incident) account() (string, []causes.Evidence) {
	stated := peakOf(in.Judgement).Length
	if stated == 0 || in.Peak.Length <= stated || in.Peak.Cause != in.Cause {
		return in.Summary, in.Evidence
	}
	// The line that shows the cause stays first.
	return in.Peak.Summary, slices.Insert(slices.Clone(in.Evidence), min(len(in.Evidence), 1), in.Peak.Evidence...)
}
