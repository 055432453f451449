package join

import (
	"cmp"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
)

// Line is one of etcd's lines, which waits for the others of its call.
type Line struct {
	*record.Record `json:"record"`
	Admitted       second `json:"admitted"`

	// merged are the lines that lie within this one, by their kinds. They hold only during mergeLines.
	merged [record.SQLLine]*Line
	// best is the line that fits within it best so far.
	best bid
	// isMerged means that it lies within another, and isTaken that it has become part of a Call.
	isMerged, isTaken bool
}

// usualLines is more than a few seconds of one stall have. The memory of a storm is not kept.
const usualLines = 4096

// mergeLines makes calls of the lines that were admitted up to a second.
func (j *Joiner) mergeLines(upTo second) {
	if len(j.Lines) == 0 || j.Lines[0].Admitted > upTo {
		return
	}
	j.pairing.pairAll(j.Lines)
	// A call is due with its first line, and takes its later ones along.
	for i := range j.Lines {
		if l := &j.Lines[i]; !l.isMerged && l.firstAdmitted() <= upTo {
			j.addCall(l.take())
		}
	}
	isStorm := len(j.Lines) > usualLines
	j.Lines = slices.DeleteFunc(j.Lines, func(l Line) bool { return l.isTaken })
	if isStorm {
		j.Lines, j.pairing = slices.Clone(j.Lines), pairing{}
	}
}

func (l *Line) firstAdmitted() second {
	first := l.Admitted
	for _, inner := range l.merged {
		if inner != nil {
			first = min(first, inner.Admitted)
		}
	}
	return first
}

// take makes a call of a line and of those within it.
func (l *Line) take() *Call {
	l.ID() // it is kept in the record, which other goroutines may only read
	l.isTaken = true
	for _, inner := range l.merged {
		if inner != nil {
			inner.isTaken = true
			l.Size += inner.Size / 2
			absorb(l.Call, inner.Call)
		}
	}
	if v := l.Call; v.From == record.TraceLine && v.Operation == record.Range && v.Hit == record.Unsaid && len(v.Steps) > 0 && v.Key != "" {
		v.Error = cmp.Or(v.Error, "the read failed")
	}
	return &Call{Record: l.Record, Admitted: l.Admitted}
}

func absorb(c, line *record.Call) {
	if line.Key != "" && (c.Key == "" || c.Operation == record.Transaction) {
		c.Key, c.RangeEnd = line.Key, line.RangeEnd
	}
	fillIn(&c.Intent, line.Intent)
	fillIn(&c.Hit, line.Hit)
	fillIn(&c.Rows, line.Rows)
	fillIn(&c.Bytes, line.Bytes)
	fillIn(&c.Method, line.Method)
	fillIn(&c.Remote, line.Remote)
	fillIn(&c.Query, line.Query)
	c.Census = c.Census || line.Census
	if line.Error != "" {
		c.Error = line.Error
	}
}
