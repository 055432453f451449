package converter

// relay lets a Batch's tap work on a core of its own, beside the join. The
// calls keep their order, and all come from one goroutine.
type relay struct {
	counter     *counter
	open        []relayed
	full, empty chan []relayed
	done        chan struct{}
}

// relayed is a call, or else a request for the counter. Those are too many to make a closure for each.
type relayed struct {
	call    func()
	request counted
}

const (
	// relayGroup calls are worth waking a goroutine for.
	relayGroup = 256
	// relayGroups may be under way, which evens out a diagnosis that works in rounds.
	relayGroups = 16
)

func startRelay(c *counter) *relay {
	r := &relay{counter: c, full: make(chan []relayed, relayGroups), empty: make(chan []relayed, relayGroups), done: make(chan struct{})}
	for range relayGroups - 1 {
		r.empty <- nil
	}
	go r.run()
	return r
}

func (r *relay) run() {
	defer close(r.done)
	for group := range r.full {
		for i := range group {
			if next := &group[i]; next.call != nil {
				next.call()
			} else {
				r.counter.add(&next.request.Summary, next.request.Origin, next.request.Line)
			}
		}
		clear(group)
		r.empty <- group[:0]
	}
}

func (r *relay) add(next relayed) {
	r.open = append(r.open, next)
	if len(r.open) == relayGroup {
		r.full <- r.open
		r.open = <-r.empty
	}
}

// finish waits for the calls that have been added.
func (r *relay) finish() {
	r.full <- r.open
	close(r.full)
	<-r.done
}

// inTurn makes a call to the tap after all the earlier ones: at once, unless there is a relay.
func (t *tapper) inTurn(call func()) {
	if t.relay == nil {
		call()
		return
	}
	t.relay.add(relayed{call: call})
}
