package redact

import (
	"regexp"

	"github.com/kubelag/kubelag/internal/model/fact"
)

// wholeMemberID is long enough not to be a name that happens to be hexadecimal.
var wholeMemberID = regexp.MustCompile(`^[0-9a-f]{13,16}$`)

// loopback names no machine, and shows that a call failed on the caller's own node.
var loopback = regexp.MustCompile(`^(?:127\.0\.0\.1|\[::1\]):\d{1,5}$`)

// Fact gives a fact the pseudonyms that the spans have.
func (r *Redactor) Fact(f fact.Fact) fact.Fact {
	w := &f.Writer
	w.Program = r.Program(w.Program)
	w.Name, w.Node = r.Name(w.Name), r.Name(w.Node)
	w.Member = r.unless(memberID.MatchString(w.Member), w.Member)
	// A source is the file, a colon and a number.
	line := f.Line.Source[min(len(w.File), len(f.Line.Source)):]
	w.File = r.File(w.File, w.Program)
	f.Line.Source, f.Line.Quote = w.File+line, r.Quote(f.Line.Quote)
	if !loopback.MatchString(f.Address) {
		f.Address = r.Text(f.Address)
	}
	f.Domain = r.Name(f.Owner())
	f.Former = r.unless(memberID.MatchString(f.Former), f.Former)
	switch {
	case f.Kind == fact.Election:
		f.Subject = r.unless(memberID.MatchString(f.Subject), f.Subject)
	case !wholeMemberID.MatchString(f.Subject) && !isKnownWord(f.Subject):
		f.Subject = r.Names(f.Subject)
	}
	return f
}
