package tracetest

import (
	"iter"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// marker stands for a private name.
const marker = "zqacme"

var word = regexp.MustCompile(`[A-Za-z]{2,}`)

// Marked yields copies of some logs with a marker in another tenth of their words each
// time. So every word has had one in the end, and most lines stay whole enough to be read.
func Marked(logs ...Log) iter.Seq[[]Log] {
	const parts = 10
	plantings := []func(string) string{
		func(string) string { return marker },
		func(w string) string { return w + marker },
		func(w string) string { return marker + "." + w },
		func(w string) string { return w + "/" + marker },
	}
	return func(yield func([]Log) bool) {
		for round := range parts * len(plantings) {
			// The same seed for the parts of a planting gives each word one turn.
			random := rand.New(rand.NewPCG(uint64(round/parts), 2))
			var marked []Log
			for i, log := range logs {
				text := word.ReplaceAllStringFunc(log.Text, func(w string) string {
					if random.IntN(parts) == round%parts {
						return plantings[round/parts](w)
					}
					return w
				})
				marked = append(marked, Log{Path: strings.Repeat(marker, i+1) + ".log", Text: text})
			}
			if !yield(marked) {
				return
			}
		}
	}
}

// RequireNoMarker fails if an output holds the marker of Marked.
func RequireNoMarker(t testing.TB, output string) {
	t.Helper()
	if at := strings.Index(strings.ToLower(output), marker); at >= 0 {
		t.Fatalf("a name leaks: %s", output[max(at-120, 0):min(at+40, len(output))])
	}
}
