package join

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter/internal/record"
)

func TestSortByTimeIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for length := range 8 * shortList {
		got := make([]timed[*Line], length)
		for i := range got {
			got[i] = timed[*Line]{record.Time(random.IntN(20)), random.Uint64N(3), &Line{Admitted: second(i)}}
		}
		want := slices.Clone(got)
		slices.SortStableFunc(want, func(a, b timed[*Line]) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.tie, b.tie)) })
		sortByTime(got)
		require.Equal(t, want, got)
	}
}
