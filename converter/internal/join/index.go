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
	// byKey has the waits of each scope.
	byKey         [children + 1]keyedWaits
	reads, writes []*wait
	// count is that of all its waits.
	count int
}

// keyedWaits lists waits by their keys.
type keyedWaits struct {
	lists map[string][]*wait
	// lengths has a bit for the length of each key. It rules out most suffixes of a call's key without a hash.
	lengths uint64
}

func lengthBit(key string) uint64 { return 1 << (len(key) % 64) }

func (k *keyedWaits) on(key string) []*wait {
	if k.lengths&lengthBit(key) == 0 {
		return nil
	}
	return k.lists[key]
}

// add takes a list of one wait. Most keys have no second one, and so need no list of their own.
func (k *keyedWaits) add(alone []*wait) {
	if k.lists == nil {
		k.lists = map[string][]*wait{}
	}
	w := alone[0]
	list := k.on(w.key)
	if list == nil {
		list = alone
	} else {
		list = append(list, w)
	}
	k.lists[w.key] = list
	k.lengths |= lengthBit(w.key)
}

// indexer is memory that each second's indexes use again.
type indexer struct {
	timed []timed[*wait]
	waits []*wait
	// byStream also has the empty indexes of earlier seconds.
	byStream map[string]*waitIndex
	indexes  []*waitIndex
}

// index returns one index for each log that times requests, in the order of their first waits. They last until the next call.
func (n *indexer) index(requests []*Request) []*waitIndex {
	for _, x := range n.indexes {
		x.empty()
	}
	n.indexes = n.indexes[:0]
	n.sortWaits(requests)
	for i, w := range n.waits {
		x := n.indexOf(w.stream)
		if x.count == 0 {
			n.indexes = append(n.indexes, x)
		}
		x.add(n.waits[i : i+1 : i+1])
	}
	return n.indexes
}

// sortWaits lists the waits of requests by their starts.
func (n *indexer) sortWaits(requests []*Request) {
	n.timed, n.waits = n.timed[:0], n.waits[:0]
	for _, q := range requests {
		waits := waitsOf(q)
		for i := range waits {
			n.timed = append(n.timed, timed[*wait]{at: waits[i].from, item: &waits[i]})
		}
	}
	sortByTime(n.timed)
	for _, w := range n.timed {
		n.waits = append(n.waits, w.item)
	}
}

func (n *indexer) indexOf(stream string) *waitIndex {
	x := n.byStream[stream]
	if x == nil {
		if n.byStream == nil {
			n.byStream = map[string]*waitIndex{}
		}
		x = &waitIndex{stream: stream}
		n.byStream[stream] = x
	}
	return x
}

func (x *waitIndex) empty() {
	for i := range x.byKey {
		clear(x.byKey[i].lists)
		x.byKey[i].lengths = 0
	}
	x.reads, x.writes = x.reads[:0], x.writes[:0]
	x.count = 0
}

func (x *waitIndex) add(alone []*wait) {
	w := alone[0]
	x.count++
	x.byKey[w.scope].add(alone)
	if w.writes {
		x.writes = append(x.writes, w)
	}
	if w.reads {
		x.reads = append(x.reads, w)
	}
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
			if list := x.byKey[how].on(key[i:]); list != nil && !yield(list, key[:i]) {
				return
			}
			if how == object && i < parent {
				if list := x.byKey[children].on(key[i:parent]); list != nil && !yield(list, key[:i]) {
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
