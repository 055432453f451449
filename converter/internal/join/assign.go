package join

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// assign stops when no vacancy changes by more than tolerance, or after maxRounds.
const (
	tolerance = 0.01
	maxRounds = 12
)

// edge says that owner may be the parent of child.
type edge struct {
	child int
	owner *Request
	// from and to are the child's times on the owner's clock. An owner does one
	// thing at a time in each lane, so children that overlap there are rivals.
	from, to record.Time
	lane     string
	// odds are those of this owner against none, from this pair's fit alone.
	odds float64
	// rivals has a bit for each of those among the owner's edges, from the one that is rivalReach places before this.
	rivals uint64
	// vacancy is the chance that no rival takes the child's place in the owner.
	vacancy float64
	// claim is the odds of this owner against all of the child's other choices.
	claim float64
	// probability is the result.
	probability float64
}

// assign gives each edge its probability, given that a child has one owner at
// most and that rivals exclude each other. none[child] weighs having no owner.
//
// It is loopy belief propagation, as used for data association in tracking.
// Unlike a best assignment, it says how close the second best was: two equal
// requests that start together get one half each, and neither is joined.
//
// Each round, a child claims an owner as strongly as it has nowhere else to go,
// and the claims of its rivals lower the vacancy that it finds there. Take two
// calls that overlap, with odds of 1000 wherever they fit:
//
//	call 1 fits A only    A is all it has: its claim is 1000
//	call 2 fits A and B   its vacancy in A is 1/1001, and in B it is 1
//
// By its own odds call 2 is a tie. It comes out as B's at 0.998, as call 1 is A's.
func assign(edges []*edge, none []float64) {
	for _, e := range edges {
		e.vacancy = 1
	}
	contested := contestedEdges(edges)
	total := make([]float64, len(none))
	sum := func() {
		copy(total, none)
		for _, e := range edges {
			total[e.child] += e.odds * e.vacancy
		}
	}
	changed := len(contested) > 0
	for round := 0; round < maxRounds && changed; round++ {
		sum()
		changed = false
		for _, e := range contested {
			e.claim = e.odds / max(total[e.child]-e.odds*e.vacancy, none[e.child])
		}
		for i, e := range contested {
			vacancy := 1 / (1 + rivalClaims(contested, i))
			changed = changed || max(vacancy/e.vacancy, e.vacancy/vacancy)-1 > tolerance
			e.vacancy = vacancy
		}
	}
	sum()
	for _, e := range edges {
		e.probability = e.odds * e.vacancy / total[e.child]
	}
}

// contestedEdges lists the edges of one owner after another, each in time order. It leaves out the owners that have no rivals.
func contestedEdges(edges []*edge) []*edge {
	for _, e := range edges {
		e.owner.edgeCount++
	}
	contested, room := make([]*edge, 0, len(edges)), make([]*edge, len(edges))
	for _, e := range edges {
		q := e.owner
		if q.edges == nil {
			q.edges, room = room[:0:q.edgeCount], room[q.edgeCount:]
		}
		q.edges = append(q.edges, e)
		if len(q.edges) < q.edgeCount {
			continue
		}
		slices.SortStableFunc(q.edges, func(a, b *edge) int { return cmp.Compare(a.from, b.from) })
		if findRivals(q.edges) {
			contested = append(contested, q.edges...)
		}
		q.edges, q.edgeCount = nil, 0
	}
	return contested
}

// rivalReach is how many of an owner's edges on each side can be rivals of one. Both sides fit into 64 bits.
const rivalReach = 2 * neighbours

// findRivals takes the edges of one owner, in time order.
func findRivals(group []*edge) (found bool) {
	for i, e := range group {
		e.rivals = 0
		for n := max(i-rivalReach, 0); n < min(i+rivalReach, len(group)); n++ {
			if other := group[n]; other != e && overlap(e.from, e.to, other.from, other.to) && other.lane == e.lane {
				e.rivals |= 1 << (n - i + rivalReach)
				found = true
			}
		}
	}
	return found
}

func rivalClaims(contested []*edge, i int) (claims float64) {
	for rivals := contested[i].rivals; rivals != 0; rivals &= rivals - 1 {
		claims += contested[i-rivalReach+bits.TrailingZeros64(rivals)].claim
	}
	return claims
}

func overlap(from, to, otherFrom, otherTo record.Time) bool {
	return min(to, otherTo).Sub(max(from, otherFrom)) > tick || from == otherFrom
}

// delay is the density, per second, of a wait for a scheduler or a network:
// mostly about as long as typical, with the heavy tail of a busy machine.
func delay(d, typical time.Duration) float64 {
	x := float64(max(d, 0)) / float64(typical)
	return 2 / (math.Pi * typical.Seconds() * (1 + x*x))
}

// anywhere is the density of a time that is spread evenly over room.
func anywhere(room time.Duration) float64 { return 1 / (max(room, 0) + lineLag).Seconds() }
