package parse

import "strings"

// arenaBytes holds a dozen lines. More would save little, and one line that is held keeps all of it alive.
const arenaBytes = 4 << 10

// arena makes strings with one allocation for many.
type arena struct{ block *strings.Builder }

func (a *arena) copyOf(text []byte) string {
	if len(text) > arenaBytes/2 {
		return string(text)
	}
	if a.block == nil || a.block.Cap()-a.block.Len() < len(text) {
		a.block = &strings.Builder{}
		a.block.Grow(arenaBytes)
	}
	start := a.block.Len()
	a.block.Write(text)
	return a.block.String()[start:]
}
