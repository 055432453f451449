package explain

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/internal/cli/terminal"
)

func text(t *testing.T, r Report, width int) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteText(&out, terminal.Screen{Width: width}))
	return out.String()
}

func markdown(t *testing.T, r Report) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteMarkdown(&out))
	return out.String()
}

func TestTextAndMarkdown(t *testing.T) {
	r := scene(t, stall(0, 2), etcdLine(2, "slow fdatasync", `,"took":"1.5s"`))
	assert.Equal(t, `1 incident on 2026-03-04 from 12:00:00 to 12:00:02 UTC, with 3 slow requests.

etcd-disk: 1.log · 1 incident, 2.00 s, 3 requests
  When     2026-03-04 12:00:00 for 2.00 s. etcd's disk stalled: a sync took 1.50 s.
  Suffered kiln (3 requests)
  Evidence 1.log:1  fdatasync took 1.50 s
           0.log:1  a request waited 2.00 s for storage
  Next     Find what else used that member's disk then. etcd needs a fast disk of its own.

Time in    storage 100%
Clients    kiln 100%
Resources  pods 100%
Slowest    2.00 s  get-0  get pods shop/web
           1.90 s  get-0.1  get pods shop/web
           1.80 s  get-0.2  get pods shop/web

Only slow work is logged, so these figures describe the slow requests, not all traffic.
`, text(t, r, 100))

	document := strings.ReplaceAll(markdown(t, r), "`", "'")
	for _, line := range []string{
		"## etcd-disk: '1.log'",
		"- **Evidence:** '1.log:1': 'fdatasync took 1.50 s'",
		"| 2026-03-04 12:00:00 | 2.00 s | etcd-disk | '1.log' | 3 | 0 | '1.log:1' |",
		"| 'kiln' | 3 | 5.70 s | 100% |",
		"| 2026-03-04 12:00:00 | 2.00 s | 'get pods shop/web' | 'kiln' | storage | 'get-0' |",
	} {
		assert.Contains(t, document, "\n"+line+"\n")
	}
}

func TestTextFitsANarrowScreen(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(text(t, diagnoseCapture(t, "leader-change"), 40)) {
		assert.LessOrEqual(t, terminal.Width(line), 40, line)
	}
}

func TestLogTextStaysText(t *testing.T) {
	const markup = "<b>`|[x](y)*@all"
	lists := thrice(func(i float64) string {
		return request("list", "/api/v1/pods", 200, i, i+2, "serialize-response-object")
	})
	lists = strings.NewReplacer("kiln", `\u001b[2J\u202e`+markup, `"list-`, `"\u009b\n#`+markup, "/pods", "/namespaces/%1b%3Cb%3E/pods").Replace(lists)
	r := scene(t, lists, failingReconciles("\x1b]0;title\a\n# "+markup))
	require.Len(t, r.Incidents, 1)

	plain, document := text(t, r, 200), markdown(t, r)
	assert.False(t, strings.ContainsAny(plain+document, "\x1b\a\u009b\u202e"))
	assert.Contains(t, plain, "expensive-list: list pods by �[2J�"+markup)
	assert.Contains(t, plain, "� #"+markup+"0  list pods �<b>")

	assert.Contains(t, document, "<b>'¦[x](y)*@all")
	outsideCode := regexp.MustCompile("`[^`|\n]+`").ReplaceAllString(document, "")
	assert.False(t, strings.ContainsAny(outsideCode, "`<[@"), outsideCode)
}
