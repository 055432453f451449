package join

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// pairPlainly tries every pair, and takes the best fits first. It returns each trace's stats line.
func pairPlainly(stats, traces []*Line) map[*Line]*Line {
	type pair struct {
		cost         time.Duration
		stats, trace *Line
	}
	var pairs []pair
	for _, s := range stats {
		for _, trace := range traces {
			if cost, fits := statsCost(s, trace); fits && sameCall(s, trace) {
				pairs = append(pairs, pair{cost, s, trace})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.cost, b.cost) })
	statsOf, taken := map[*Line]*Line{}, map[*Line]bool{}
	for _, p := range pairs {
		if statsOf[p.trace] == nil && !taken[p.stats] {
			statsOf[p.trace], taken[p.stats] = p.stats, true
		}
	}
	return statsOf
}

func only(lines []Line, from record.CallLine) (found []*Line) {
	for i := range lines {
		if lines[i].Call.From == from {
			found = append(found, &lines[i])
		}
	}
	return found
}

func TestOffersGiveThePairsOfTheBestFitsFirst(t *testing.T) {
	random, origin := rand.New(rand.NewPCG(1, 2)), &record.Origin{}
	// No more than neighbours, so that every rival is compared.
	linesOf := func(from record.CallLine) (lines []Line) {
		for range 1 + random.IntN(neighbours) {
			lines = append(lines, Line{Record: &record.Record{
				Origin: origin, Start: record.Time(random.Int64N(int64(2 * lineLag))), Length: time.Duration(random.Int64N(int64(time.Second))),
				Call: &record.Call{From: from, Operation: record.Range, Key: []string{"", "/a", "/b"}[random.IntN(3)]},
			}})
		}
		return lines
	}
	paired := 0
	for range 500 {
		lines := slices.Concat(linesOf(record.StatsLine), linesOf(record.TraceLine))
		stats, traces := only(lines, record.StatsLine), only(lines, record.TraceLine)
		want := pairPlainly(stats, traces)
		new(pairing).pairAll(lines)
		for _, trace := range traces {
			require.Same(t, want[trace], trace.merged[record.StatsLine])
		}
		paired += len(want)
	}
	require.Greater(t, paired, 500)
}
