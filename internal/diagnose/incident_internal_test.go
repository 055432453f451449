package diagnose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIncidentNamesItsFiveSlowestRequestsAndTheEarlierOfATie(t *testing.T) {
	var in incident
	for i, seconds := range []float64{1, 3, 2, 3, 0.5, 2, 9, 2, 1} {
		in.keepIfWorst(Victim{Name: string(rune('a' + i)), Seconds: seconds})
	}
	assert.Equal(t, []Victim{
		{Name: "g", Seconds: 9}, {Name: "b", Seconds: 3}, {Name: "d", Seconds: 3}, {Name: "c", Seconds: 2}, {Name: "f", Seconds: 2},
	}, in.Worst)
}
