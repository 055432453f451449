package envelope

import (
	"bytes"
	"regexp"
	"slices"
)

// This file rejoins what a terminal folded after a wrapper was put in front of
// it, so that the rest of the line comes with no wrapper.

// leadOf makes a pattern that the next line in the same wrapper matches.
func leadOf(text []byte) string {
	return string(bytes.Map(func(r rune) rune {
		if r < 128 && isDigit(byte(r)) {
			return '0'
		}
		return r
	}, text[:min(len(text), len("2006-01-02T15:04:05.000000000Z"), 3+max(bytes.IndexByte(text, ' '), 8))]))
}

// continueFoldedRecord takes the rest of a record that a terminal folded, wrapper and all.
func (u *Unwrapper) continueFoldedRecord(w *wrapped) bool {
	d := u.Document
	if d == nil || d.Depth == 0 || d.Lead == "" || Matches(w.text, d.Lead) || isHeading(w.text) {
		return false
	}
	if findPayload(w.text) >= 0 {
		return false
	}
	w.depth, w.labels = d.Depth, d.Labels
	u.feedDocument(w, w.text)
	return true
}

// foldedHeader is the Output of a Piece that holds the start of a klog line.
const foldedHeader = "folded"

var (
	klogHeader = regexp.MustCompile(`^\w\d{4} [\d:.]+ +\d+ [\w.-]+:\d+\] `)
	blockStart = regexp.MustCompile(`^Trace\[\d+\]: "`)
	cutMarker  = regexp.MustCompile(`^ ?(?:T|Tr|Tra|Trac|Trace|Trace\[\d*(?:\]|\]:|\]: )?)?$`)
)

func mayBeCutHeader(klog []byte) bool {
	end := bytes.IndexByte(klog, ']')
	return end < 0 || len(klog[end+1:]) <= len(" Trace[2147483647]: ") && cutMarker.Match(klog[end+1:])
}

// holdFoldedHeader keeps a klog line that ends before it has said what it is.
func (u *Unwrapper) holdFoldedHeader(w *wrapped) bool {
	if !w.mayBeFolded || !mayBeCutHeader(w.text) {
		return false
	}
	t, zoned := w.stamp.Time()
	if !zoned {
		t = 0
	}
	u.Pieces = append(u.Pieces, Piece{Output: foldedHeader, Labels: w.labels, Depth: max(w.depth, 1), Text: slices.Clone(w.text), Number: w.number, Time: t})
	return true
}

// continueFoldedHeader takes w if it completes the line that is held.
func (u *Unwrapper) continueFoldedHeader(w *wrapped) bool {
	i := slices.IndexFunc(u.Pieces, func(p Piece) bool { return p.Output == foldedHeader })
	if i < 0 {
		return false
	}
	held := u.Pieces[i].Text
	joined := slices.Concat(held, w.text)
	header := klogHeader.Find(joined)
	fits := header != nil && (len(held) < len(header)-len(" ") || blockStart.Match(joined[len(header):]))
	if fits {
		u.Pieces[i].Text = joined
	}
	u.finishPiece(i)
	return fits
}
