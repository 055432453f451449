package fact

import (
	"math/bits"
	"slices"
)

// A warning may hold the text of any of some thirty rows. Searching for each in turn would be a
// tenth of explain's time. So a sieve looks at four bytes now and then, and names the rows that may be there.
const (
	gram = 4
	// stride is the most that can lie between two looks, if a text of seven bytes is to get one.
	stride = 4
	// sieveBits gives a table so empty that the hundred looks at a long warning seldom hit a row by chance.
	sieveBits = 14
	// shortestRare is the length below which a text, such as " failed", is in too many warnings to tell rows apart.
	shortestRare = 12
)

// sieve takes up to 64 rows, whose texts have at least gram+stride-1 bytes. A test holds the table to that.
type sieve struct {
	rows []*Row
	// byGram has a bit for each row with those bytes near its start, and one for near its end. Many texts start alike.
	byGram [1 << sieveBits]struct{ start, end uint64 }
}

func hashAt(text string, i int) uint32 {
	const golden = 0x9e3779b1
	g := text[i : i+gram]
	return (uint32(g[0]) | uint32(g[1])<<8 | uint32(g[2])<<16 | uint32(g[3])<<24) * golden >> (32 - sieveBits)
}

func (s *sieve) add(row *Row) {
	for _, text := range row.telling() {
		for i := range stride {
			s.byGram[hashAt(text, i)].start |= 1 << len(s.rows)
			s.byGram[hashAt(text, len(text)-gram-i)].end |= 1 << len(s.rows)
		}
	}
	s.rows = append(s.rows, row)
}

// telling lists the texts that a sieve knows a row by. A row has With because its Text is in harmless lines too.
func (row *Row) telling() []string {
	isShort := func(text string) bool { return len(text) < shortestRare }
	if row.With == nil || slices.ContainsFunc(row.With, isShort) {
		return []string{row.Text}
	}
	return row.With
}

// sift appends, in the table's order, at least every row whose texts are in the message.
func sift(s *sieve, message string, rows []*Row) []*Row {
	var starts, ends uint64
	for i := 0; i+gram <= len(message); i += stride {
		near := &s.byGram[hashAt(message, i)]
		starts |= near.start
		ends |= near.end
	}
	for maybe := starts & ends; maybe != 0; maybe &= maybe - 1 {
		rows = append(rows, s.rows[bits.TrailingZeros64(maybe)])
	}
	return rows
}
