package join

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// waitIndex finds the waits of one apiserver's requests. Each list is sorted by start.
type waitIndex struct {
	stream string
	// byKey has a map for each scope.
	byKey         [children + 1]map[string][]*wait
	reads, writes []*wait
}

// indexWaits returns one index for each log that times requests, in the order of their first waits.
func indexWaits(requests []*Request) (indexes []*waitIndex) {
	waits := sortedWaits(requests)
	byStream := map[string]*waitIndex{}
	// A map that grows by steps costs twice as much. Most input has one apiserver, so the first gets the room.
	const mostRoom = 4096 // more requests at once are a storm, which has few keys
	room := min(len(requests), mostRoom)
	for i, w := range waits {
		x := byStream[w.stream]
		if x == nil {
			x = &waitIndex{stream: w.stream, reads: make([]*wait, 0, room), writes: make([]*wait, 0, room)}
			x.byKey = [...]map[string][]*wait{object: make(map[string][]*wait, room), collection: {}, children: {}}
			room = 0
			byStream[w.stream] = x
			indexes = append(indexes, x)
		}
		onKey := x.byKey[w.scope][w.key]
		if onKey == nil {
			onKey = waits[i : i+1 : i+1] // most keys have one wait, which needs no list of its own
		} else {
			onKey = append(onKey, w)
		}
		x.byKey[w.scope][w.key] = onKey
		if w.writes {
			x.writes = append(x.writes, w)
		}
		if w.reads {
			x.reads = append(x.reads, w)
		}
	}
	return indexes
}

// sortedWaits lists the waits of requests by their starts.
func sortedWaits(requests []*Request) []*wait {
	all := make([]timed[*wait], 0, 2*len(requests))
	for _, q := range requests {
		waits := waitsOf(q)
		for i := range waits {
			all = append(all, timed[*wait]{at: waits[i].from, item: &waits[i]})
		}
	}
	sortByTime(all)
	sorted := make([]*wait, len(all))
	for i, p := range all {
		sorted[i] = p.item
	}
	return sorted
}

// stream names the log whose clock the request's waits are on. The audit log
// stands for the host's other logs, so that they share one estimate.
func (q *Request) stream() string {
	if q.Shift() != 0 {
		return q.Handler.Origin.Stream
	}
	return q.Timing().Origin.Stream
}

// candidates yields the lists of waits that a call's key can be in, each with
// what precedes their key in the call's. The apiserver never logs its prefix,
// so every suffix of the key is tried.
//
// For /registry/pods/shop/web, it finds the waits on /pods/shop/web, and those
// on any child of /pods/shop, both with "/registry" before them.
func (x *waitIndex) candidates(c *record.Call) iter.Seq2[[]*wait, string] {
	return func(yield func([]*wait, string) bool) {
		key, how := c.Key, object
		switch {
		case key == "" && c.Operation == record.Range:
			yield(x.reads, "")
			return
		case key == "":
			yield(x.writes, "")
			return
		case strings.HasSuffix(c.RangeEnd, "0"):
			// Later pages start in the middle, but all end alike.
			key = strings.TrimSuffix(c.RangeEnd, "0")
			how = collection
		}
		parent := max(strings.LastIndexByte(key, '/'), 0)
		for i := range min(len(key), maxPrefix) {
			if key[i] != '/' {
				continue
			}
			if list := x.byKey[how][key[i:]]; list != nil && !yield(list, key[:i]) {
				return
			}
			if how == object && i < parent {
				if list := x.byKey[children][key[i:parent]]; list != nil && !yield(list, key[:i]) {
					return
				}
			}
		}
	}
}

const maxPrefix = 256

// serverPrefix removes a custom resource's group from what precedes a wait's key.
func (w *wait) serverPrefix(before string) string {
	if w.group == "" {
		return before
	}
	if rest, ok := strings.CutSuffix(before, w.group); ok {
		return strings.TrimSuffix(rest, "/")
	}
	return before
}

// startingBy returns the waits that start by t.
func startingBy(waits []*wait, t record.Time) []*wait {
	n, _ := slices.BinarySearchFunc(waits, t+1, func(w *wait, t record.Time) int { return cmp.Compare(w.from, t) })
	return waits[:n]
}
