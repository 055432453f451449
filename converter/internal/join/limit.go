package join

// What a remembered id, a link's target, and a request's own facts and waits take.
const (
	requestSize = 1024
	seenSize    = 32
	stallSize   = 96
)

func (j *Joiner) measure() {
	j.held = seenSize*(len(j.Seen[0])+len(j.Seen[1])) + stallSize*j.Stalls.count() + j.Reconciles.size()
	j.held += j.callBytes
	for i := range j.Lines {
		j.held += j.Lines[i].Size
	}
	for _, q := range j.Requests {
		j.held += q.Size
	}
	for _, e := range j.Events {
		j.held += e.Size
	}
	for _, r := range j.Untied {
		j.held += r.Size
	}
	for _, clients := range j.Clients {
		j.held += clientSize * len(clients)
	}
	j.recentBytes = 0
	for _, q := range j.Recent {
		j.recentBytes += q.Size
	}
	j.held += j.recentBytes
}

func sizeOf(calls []*Call) (size int) {
	for _, c := range calls {
		size += c.Size
	}
	return size
}

// Shrink sends the oldest of what is held until at most target bytes are left.
// Calls that have already had their chance go first, unjoined. Then requests go
// early, with the calls that are known by then.
func (j *Joiner) Shrink(target int) {
	j.shedTies(target)
	excess := j.held - target
	if excess <= 0 {
		return
	}
	evict := func(due *second, size int) {
		if excess > 0 && *due > j.Now {
			*due = j.Now
			excess -= size
			j.Counts.Evicted++
		}
	}
	for age := callWait + 1; age >= 0 && excess > 0; age-- {
		j.mergeLines(j.Now - age)
		for _, c := range j.Calls {
			if c.Admitted <= j.Now-age {
				evict(&c.Due, c.Size)
			}
		}
		for _, q := range j.Requests {
			if q.Admitted <= j.Now-max(age-1, 0) {
				evict(&q.Due, q.Size)
			}
		}
	}
	for _, r := range j.Reconciles.Open {
		evict(&r.Due, r.Size)
	}
	for _, e := range j.Events {
		evict(&e.Due, e.Size)
	}
	// What only serves to link and to recognise repeats may not crowd out the rest.
	if j.held-j.waiting() > target/2 {
		clear(j.Seen[:])
		j.Stalls = stalls{}
		j.Reconciles.Last = nil
	}
	j.firstDue = 0
	j.step()
	j.shedTies(target)
}

// waiting is the part of what is held that will become spans.
func (j *Joiner) waiting() int {
	return j.held - seenSize*(len(j.Seen[0])+len(j.Seen[1])) - stallSize*j.Stalls.count() - attemptSize*len(j.Reconciles.Last)
}
