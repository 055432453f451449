package envelope

import (
	"bytes"
	"slices"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// Piece is the start of a line whose rest is still to come.
type Piece struct {
	Output string      `json:"output"`
	Labels labels      `json:"labels,omitzero"`
	Depth  int         `json:"depth,omitempty"`
	Text   []byte      `json:"text,omitempty"`
	Number int         `json:"number,omitempty"`
	Time   record.Time `json:"time,omitempty"`
	// TooLong means that the rest is to be dropped.
	TooLong bool `json:"too_long,omitempty"`
}

const maxPieces = 64

// cutTimestamp splits off a leading RFC 3339 time and the one space after it.
func cutTimestamp(text []byte) (stamp, rest []byte, ok bool) {
	if !Matches(text, "0000-00-00T00:00:00") {
		return nil, nil, false
	}
	stamp, rest, _ = bytes.Cut(text, []byte(" "))
	// In a row of a table, more follows the time before the first space.
	end := stamp[len("2006-01-02T15:04:05"):]
	isForeign := func(c byte) bool {
		return !isDigit(c) && c != '.' && c != 'Z' && c != ',' && c != ':' && c != '+' && c != '-'
	}
	return stamp, rest, len(end) <= len(".999999999+07:00") && !slices.ContainsFunc(end, isForeign)
}

// unwrapCRI reads the kubelet's pod logs: "<time> stderr F text".
func (u *Unwrapper) unwrapCRI(w *wrapped) bool {
	stamp, rest, ok := cutTimestamp(w.text)
	if !ok || !hasPrefix(rest, "stderr ") && !hasPrefix(rest, "stdout ") {
		return false
	}
	tags, text, _ := bytes.Cut(rest[len("stderr "):], []byte(" "))
	if len(tags) == 0 || tags[0] != 'F' && tags[0] != 'P' || len(tags) > 1 && tags[1] != ':' {
		return false
	}
	inner := w.holding(text)
	inner.stamp = Stamp{text: stamp}
	u.addPiece(inner, rest[:len("stderr")], tags[0] == 'F')
	return true
}

// unwrapTimestamp reads "kubectl logs --timestamps" and CI runners: "<time> text".
func (u *Unwrapper) unwrapTimestamp(w *wrapped) bool {
	stamp, rest, ok := cutTimestamp(w.text)
	if !ok {
		return false
	}
	// rsyslog and the journal always write an offset.
	if stamp[len(stamp)-1] != 'Z' && ShapeOf(rest) == Other && u.unwrapSyslog(w) {
		return true
	}
	inner := w.holding(rest)
	inner.stamp = Stamp{text: stamp}
	u.peel(inner)
	return true
}

func (u *Unwrapper) openPiece(w *wrapped, output []byte) int {
	return slices.IndexFunc(u.Pieces, func(p Piece) bool { return p.Output == string(output) && p.Labels == w.labels && p.Depth == w.depth })
}

// addPiece joins the pieces of one output, with nothing between, up to the last.
func (u *Unwrapper) addPiece(w *wrapped, output []byte, last bool) {
	i := u.openPiece(w, output)
	w.fromContainer = true
	if i < 0 && last {
		u.peel(w)
		return
	}
	if i < 0 {
		if len(u.Pieces) == maxPieces {
			u.flushPiecesBelow(-1)
		}
		t, _ := w.stamp.Time()
		i = len(u.Pieces)
		u.Pieces = append(u.Pieces, Piece{Output: string(output), Labels: w.labels, Depth: w.depth, Number: w.number, Time: t})
	}
	switch p := &u.Pieces[i]; {
	case p.TooLong:
	case u.Held()+len(w.text) > MaxLine: // all the open lines share the limit
		u.SkipLongLine(p.Number)
		p.Text, p.TooLong = nil, true
	default:
		p.Text = append(p.Text, w.text...)
	}
	if last {
		u.finishPiece(i)
	}
}

func (u *Unwrapper) finishPiece(i int) {
	p := u.Pieces[i]
	u.Pieces = slices.Delete(u.Pieces, i, i+1)
	if !p.TooLong {
		u.peel(&wrapped{text: TrimLineEnd(p.Text), number: p.Number, depth: p.Depth, labels: p.Labels, stamp: Zoned(p.Time), fromContainer: true})
	}
}

// flushPiecesBelow gives up on the pieces inside more wrappers than depth. One
// that a client forged must come out before the END of the block that holds it.
func (u *Unwrapper) flushPiecesBelow(depth int) {
	for {
		i := slices.IndexFunc(u.Pieces, func(p Piece) bool { return p.Depth > depth })
		if i < 0 {
			return
		}
		u.finishPiece(i)
	}
}

// SkipLongLine counts a line that is longer than MaxLine.
func (u *Unwrapper) SkipLongLine(number int) {
	u.tally.Skip(tally.OverLimit, "a line longer than 32 MiB", u.base.File, number)
}
