package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// describePhases marks a stated length, and adds those that the controller gave for the parts.
func describePhases(s span, r *join.Reconcile) {
	line := r.Stated()
	if line == nil {
		return
	}
	s.Flag(attr.LengthStated, true)
	for _, phase := range line.Controller.Stated.Phases {
		s.millis(attr.PhasePrefix+phase.Name, phase.Length)
	}
}
