package spans

import (
	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// describePhases adds the lengths that a controller gave for the parts of a reconcile.
func describePhases(s span, r *join.Reconcile) {
	line := r.Stated()
	if line == nil {
		return
	}
	for _, phase := range line.Controller.Stated.Phases {
		s.millis(attr.PhasePrefix+phase.Name, phase.Length)
	}
}
