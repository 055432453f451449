package join

import "github.com/kubelag/kubelag/converter/internal/record"

type sortable interface{ *Line | *wait | Tree }

// timed is an item beside what it is sorted by, so that sorting and searching stay in the cache.
type timed[T sortable] struct {
	at record.Time
	// tie orders the items of one time.
	tie  uint64
	item T
}

func (t *timed[T]) before(other *timed[T]) bool {
	return t.at < other.at || t.at == other.at && t.tie < other.tie
}

// shortList is as many items as are quicker to insert one by one than to merge.
const shortList = 32

// sortByTime is a stable merge sort. Several times in each second of a log, the join
// sorts a short list that is nearly in order. slices.SortFunc takes twice as long for that.
func sortByTime[T sortable](list []timed[T]) {
	if len(list) > shortList {
		half := len(list) / 2
		sortByTime(list[:half])
		sortByTime(list[half:])
		merge(list, half)
		return
	}
	for i := 1; i < len(list); i++ {
		next, to := list[i], i
		for ; to > 0 && next.before(&list[to-1]); to-- {
			list[to] = list[to-1]
		}
		list[to] = next
	}
}

// merge joins the sorted lists before and after middle. It moves only what is out of place.
func merge[T sortable](list []timed[T], middle int) {
	to := middle
	for to > 0 && list[middle].before(&list[to-1]) {
		to--
	}
	left := append(make([]timed[T], 0, shortList), list[to:middle]...)
	for right := list[middle:]; len(left) > 0; to++ {
		if len(right) > 0 && right[0].before(&left[0]) {
			list[to], right = right[0], right[1:]
		} else {
			list[to], left = left[0], left[1:]
		}
	}
}
