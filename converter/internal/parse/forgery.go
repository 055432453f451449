package parse

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/converter/internal/tally"
)

// A block prints its URL decoded, so a client can put newlines in it, and with
// them whole log lines of its own, in any wrapper. It cannot know the block's
// random number, though, nor remove the end of the line that it broke. So
// everything after a header waits until that block's END. If the end of a
// block's line has turned up meanwhile where none belongs, or in a block that
// never ends, what came in between was part of the URL.

// stray is the last line that ended like a block's line without being one.
type stray struct {
	Position int64  `json:"position"`
	Text     string `json:"text,omitempty"`
}

// alias gives the lines below a forged heading back to their writer.
type alias struct {
	Stream string         `json:"stream"`
	Origin *record.Origin `json:"origin"`
}

func (s *Scanner) noteStray(l *envelope.Line) {
	const tailBytes = 80
	if end := l.Text[max(0, len(l.Text)-tailBytes):]; bytes.IndexByte(end, ')') >= 0 && hasFixedTail(string(end)) {
		s.Stray = stray{Position: s.Position, Text: string(l.Text)}
	}
}

const maxInside = 16

// checkInside judges what came between the header and the END of a block.
func (s *Scanner) checkInside(q *queued) {
	if s.Stray.Position > q.Position {
		s.dropForged(q.Position, s.Position)
		if _, ok := cutHeaderTail(s.Stray.Text); ok && !strings.HasSuffix(q.Block.Header, s.Stray.Text) {
			q.Block.Header += "\n" + s.Stray.Text
		}
	}
	if s.lastZoned.position > q.Position {
		s.lastZoned.origin = nil
	}
	q.EndedAt = s.Position
	for _, inner := range slices.Backward(s.Queue) {
		if inner.Position <= q.Position || len(q.Inside) == maxInside {
			break
		}
		if inner.Open {
			q.Inside = append(q.Inside, inner.Block.ID)
		}
	}
	if now := s.lastTraceLine.origin; now != nil && now.Stream != q.Origin.Stream && (s.Stray.Position > q.Position || q.Inside != nil) {
		s.Alias = &alias{Stream: now.Stream, Origin: q.Origin}
	}
}

func (s *Scanner) undoForgedHeading(l *envelope.Line) {
	if l.Origin.Stream == s.Alias.Stream {
		l.Origin = s.Alias.Origin
	} else if len(s.open) == 0 {
		s.Alias = nil
	}
}

// waits reports whether q, or a block that began inside it, is still open.
func (s *Scanner) waits(q *queued) bool {
	return q.Open || slices.ContainsFunc(q.Inside, func(id string) bool { return s.open[id] != nil })
}

func (s *Scanner) dropForged(after, upTo int64) {
	for _, q := range slices.Backward(s.Queue) {
		if q.Position <= after {
			return
		}
		if q.Position <= upTo {
			s.drop(q, tally.Forged, "text inside another request's URL that imitates a log line")
			q.Inside = nil
			if q.Open {
				s.abandon(q)
			}
		}
	}
}
