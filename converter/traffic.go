package converter

import (
	"cmp"
	"hash/maphash"
	"path"
	"time"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/redact"
	"github.com/kubelag/kubelag/internal/model/traffic"
)

// counter hands each request to the tap once, however many logs and files hold it.
type counter struct {
	// countsBlocks means that no log has the requests, so those of the Trace blocks are the traffic.
	countsBlocks bool
	send         func(*traffic.Request)
	filter       *Filter
	redactor     *redact.Redactor
	// kept and hidden count the requests by what the filter says.
	kept, hidden int64

	// seen holds two generations of requests by the hash of their ids. The first began at since.
	seen        [2]map[uint64]seenRequest
	since       record.Time
	seed        maphash.Seed
	lastAudited record.Time

	request traffic.Request
	// These are the last origin, which most requests share, and its names.
	origin           *record.Origin
	instance, server string
}

type seenRequest struct {
	start   record.Time
	audited bool
}

const (
	// generation is longer than an HTTP line trails its audit event.
	generation = 4 * time.Second
	// maxGeneration is more requests than an apiserver ends in that time. It bounds a log whose times are all one.
	maxGeneration = 1 << 20
)

func newCounter(send func(*traffic.Request), filter *Filter, redactor *redact.Redactor) *counter {
	return &counter{send: send, filter: filter, redactor: redactor, seen: [2]map[uint64]seenRequest{{}, {}}, seed: maphash.MakeSeed()}
}

// add takes requests in the order in which they are due.
func (c *counter) add(s *record.Summary[string], origin *record.Origin, line int) {
	if c.countsBlocks {
		c.deliver(traffic.TraceBlocks, s, origin, line) // the join has dropped their repeats
		return
	}
	c.passTime(s.Due())
	key := c.keyOf(s)
	if c.isRepeat(s, key) {
		return
	}
	c.seen[0][key] = seenRequest{s.Start, s.Audited}
	log := traffic.HTTPLog
	if s.Audited {
		log = traffic.AuditLog
		c.lastAudited = s.Due()
	}
	c.deliver(log, s, origin, line)
}

func (c *counter) passTime(now record.Time) {
	if now.Sub(c.since) >= generation || len(c.seen[0]) == maxGeneration {
		c.seen[0], c.seen[1] = c.seen[1], c.seen[0]
		clear(c.seen[0])
		c.since = now
	}
}

func (c *counter) keyOf(s *record.Summary[string]) uint64 {
	return maphash.String(c.seed, cmp.Or(s.AuditID, s.URI))
}

func (c *counter) isRepeat(s *record.Summary[string], key uint64) bool {
	if !s.Audited && s.AuditID == "" && s.Due().Sub(c.lastAudited) < generation {
		return true // before 1.22 nothing ties an HTTP line to its audit event
	}
	earlier, found := c.seen[0][key]
	if !found {
		earlier, found = c.seen[1][key]
	}
	// A client may send one id with many requests.
	return found && (earlier.start == s.Start || earlier.audited && !s.Audited)
}

func (c *counter) deliver(log traffic.Log, s *record.Summary[string], origin *record.Origin, line int) {
	if origin != c.origin {
		c.origin = origin
		c.instance = cmp.Or(origin.Pod, origin.Node, origin.Instance)
		c.server = cmp.Or(c.instance, lastTwo(origin.Stream))
	}
	r := &c.request
	*r = traffic.Request{
		Log: log, End: s.Start.Add(s.Length).UTC(), Length: s.Length, Status: s.Status, AuditID: s.AuditID, Verb: s.Verb,
		User: s.User, Impersonated: s.Impersonated, UserAgent: s.UserAgent, URI: s.URI, Annotated: s.Annotated, Excused: s.Excused,
		Rewritten: s.Rewritten, Instance: c.instance, Server: c.server, File: origin.File, Line: line,
	}
	if r.Verb == "create" {
		r.Created = s.Name
	}
	if log == traffic.HTTPLog { // the other two have the audit log's verb
		r.Verb = r.Details().Verb(r.Verb)
	}
	r.Hidden = !c.filter.keepsRequest(r)
	if r.Hidden {
		c.hidden++
	} else {
		c.kept++
	}
	if c.redactor != nil {
		c.redactor.Request(r)
	}
	c.send(r)
}

// lastTwo shortens a path. The logs of several servers often differ only in their folders.
func lastTwo(file string) string {
	dir, name := path.Split(file)
	return path.Join(path.Base(cmp.Or(dir, ".")), name)
}

// keepsRequest is test for traffic.
func (f *Filter) keepsRequest(r *traffic.Request) bool {
	if f.isEmpty() {
		return true
	}
	work := &join.Facts{Verb: r.Verb}
	work.Target = r.Details().Target
	work.Request = record.Request{AuditID: r.AuditID, User: r.User, Impersonated: r.Impersonated, UserAgent: r.UserAgent, Status: r.Status}
	return f.testWork(r.Start(), r.End, work, asTraceID(r.AuditID)).all()
}
