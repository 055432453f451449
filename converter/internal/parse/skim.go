package parse

import (
	"slices"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

// Skimmer does what it can for some lines without knowing the lines before
// them, and so can run on any core. It is not safe for concurrent use.
type Skimmer struct {
	// Pieces hold every line that was added since Reset, in order.
	Pieces []Piece
	peeker envelope.Peeker
	looker Looker
	// peeked is the line that is being added.
	peeked envelope.Peeked
}

// Piece is one line, or a run of them.
type Piece struct {
	// Lines and Bytes are as they were added, with their wrappers.
	Lines, Bytes int
	// isUsual means that first could be unwrapped by itself. It then starts the run, or else has the look.
	isUsual bool
	first   envelope.Peeked
	run     run
	look    Look
}

// NewSkimmer returns a Skimmer that borrows its lines: see [Looker.Borrows].
func NewSkimmer(keep Keep) *Skimmer {
	return &Skimmer{looker: Looker{Keep: keep, Borrows: true}}
}

// Reset ends the life of the Pieces, and of the entries that were made of them.
func (s *Skimmer) Reset() {
	s.Pieces = s.Pieces[:0]
	s.peeker.Reset()
	s.looker.Reset()
}

// Add takes the next line. The stamp is that of a wrapper that the caller removed.
func (s *Skimmer) Add(line []byte, stamp *envelope.Stamp) {
	if len(line) > envelope.MaxLine {
		s.AddUnusual(line)
		return
	}
	open := s.openRun()
	// Most lines go on with a run, and one that has no wrapper needs no peek.
	if open != nil && open.first.IsBare() && s.extend(open, line, envelope.TrimLineEnd(line)) {
		return
	}
	peeked := &s.peeked
	if !s.peeker.Peek(line, stamp, peeked) {
		s.AddUnusual(line)
		return
	}
	if open != nil && open.first.WrapsLike(peeked) && s.extend(open, line, peeked.Text) {
		return
	}
	p := s.newPiece(line)
	p.isUsual, p.first = true, *peeked
	if peeked.Shape != envelope.Klog || !s.looker.startRun(&p.run, peeked.Text) {
		s.looker.Look(peeked.Text, peeked.Shape, peeked.Stamp.Dates(), &p.look)
	}
}

// AddUnusual takes a line that is left to the caller.
func (s *Skimmer) AddUnusual(line []byte) { s.newPiece(line) }

func (s *Skimmer) openRun() *Piece {
	if n := len(s.Pieces); n > 0 && s.Pieces[n-1].run.isOpen() {
		return &s.Pieces[n-1]
	}
	return nil
}

func (s *Skimmer) extend(p *Piece, line, bare []byte) bool {
	if !s.looker.extendRun(&p.run, bare) {
		return false
	}
	p.Lines++
	p.Bytes += len(line)
	return true
}

// newPiece sets only what every piece needs, since a whole one is large.
func (s *Skimmer) newPiece(line []byte) *Piece {
	n := len(s.Pieces)
	s.Pieces = slices.Grow(s.Pieces, 1)[:n+1]
	p := &s.Pieces[n]
	p.Lines, p.Bytes = 1, len(line)
	p.isUsual, p.run.kind = false, noRun
	return p
}

// Feed takes the piece through its log's Unwrapper and Scanner. Number is that of its first line.
// If it reports false, it has done nothing, and the caller must give each line to the Unwrapper.
func (p *Piece) Feed(u *envelope.Unwrapper, s *Scanner, number int) bool {
	isRun := p.run.kind != noRun
	if !p.isUsual || isRun && !s.takes(&p.run) {
		return false
	}
	line := u.Take(&p.first, number)
	switch {
	case line == nil:
		return false
	case isRun:
		s.addRun(line, &p.run)
	default:
		s.addLooked(line, &p.look)
	}
	return true
}
