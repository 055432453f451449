package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/internal/diagnose"
)

func syncLine(second float64, took string) string {
	return klogLine(second, fmt.Sprintf(`"Finished syncing" kind="ReplicaSet" key="shop/web" duration=%q`, took))
}

func throttledLine(second float64, path string) string {
	return klogLine(second, "Waited for 3s due to client-side throttling, not priority and fairness, request: GET:https://a"+path)
}

func responseLine(second float64, path, status string, ms int, more string) string {
	return klogLine(second, fmt.Sprintf(`"Response" verb="GET" url="https://a%s" status=%q milliseconds=%d %s`, path, status, ms, more))
}

func TestWhyAReconcileWasSlow(t *testing.T) {
	const ofKiln = `controller="kiln" namespace="shop" name="a" reconcileID="1"`
	sync, flux := syncLine(4, "4s"), klogLine(4, `"Reconciliation finished in 4s, next run in 1m" `+ofKiln)
	for name, c := range map[string]struct {
		logs []string
		want string
	}{
		"alone":                    {[]string{sync}, "cause unknown"},
		"in a stall":               {[]string{strings.ReplaceAll(sync, "shop/web", "shop/cart"), stall(0, 3.9)}, "apiserver (possible)"},
		"its own requests stalled": {[]string{sync, stall(0, 3.9)}, "apiserver (likely)"},
		"beside a short stall":     {[]string{sync, stall(0, 1)}, "cause unknown"},
		"throttled":                {[]string{throttledLine(3.5, pod) + sync}, "client-throttling (likely)"},
		"other work was throttled": {[]string{throttledLine(3.5, "/api/v1/nodes/a") + sync}, "client-throttling (possible)"},
		"another was throttled":    {[]string{throttledLine(3.5, pod), sync}, "cause unknown"},
		"its own round trip":       {[]string{responseLine(3.5, pod, "200 OK", 3000, ofKiln) + flux}, "apiserver (likely)"},
		"another's round trip":     {[]string{responseLine(3.5, pod, "200 OK", 3000, `reconcileID="2"`) + flux}, "cause unknown"},
		"git, in a stall": {[]string{`time="2026-03-04T12:00:04Z" level=info msg="Reconciliation completed" application=a git_ms=3000 time_ms=4000` + "\n", stall(0, 3.9)},
			"controller (confirmed)"},
	} {
		t.Run(name, func(t *testing.T) {
			r := scene(t, c.logs...)
			require.Len(t, r.SlowReconciles, 1)
			assert.Equal(t, c.want, r.SlowReconciles[0].Verdict())
			assert.Contains(t, r.Summary, "1 slow reconcile")
		})
	}
}

func TestHealthySyncsAreNoLoopAndNoAllClear(t *testing.T) {
	var log strings.Builder
	for i := range 30 {
		log.WriteString(syncLine(float64(i), "50µs") + syncLine(float64(i)+0.5, "200ms"))
	}
	r := scene(t, log.String())
	assert.Empty(t, r.Stuck)
	assert.Empty(t, r.SlowReconciles)
	assert.Equal(t, diagnose.CannotTell, r.Verdict)
}

func TestFailuresOfFluxAreALoop(t *testing.T) {
	r := scene(t, thrice(func(i float64) string {
		return klogLine(60*i, fmt.Sprintf(`"Reconciliation failed after 0.%gs, next try in 1m" error="no such path" controller="kiln" name="a" reconcileID="%[1]g"`, i+1))
	}))
	require.Len(t, r.Stuck, 1)
	assert.Equal(t, "failing: no such path", r.Stuck[0].State+": "+r.Stuck[0].Message)
}

func TestWhereAClientsTimeWent(t *testing.T) {
	const ok = "200 OK"
	for name, c := range map[string]struct{ log, want string }{
		"DNS":          {responseLine(5, "/api", ok, 5000, "dnsLookupMilliseconds=4000 dialMilliseconds=0 tlsHandshakeMilliseconds=0 serverProcessingMilliseconds=1000"), "dns 4, discovery 1"},
		"no handshake": {responseLine(10, "/api", "", 10000, "dnsLookupMilliseconds=0 dialMilliseconds=1000 tlsHandshakeMilliseconds=9000"), "tls 9, dial 1"},
		"no response":  {responseLine(30, "/api", "", 30000, ""), "round-trip 30"},
		"side by side": {responseLine(2, "/apis/apps/v1", ok, 2000, "") + responseLine(3, "/apis/batch/v1", ok, 3000, ""), "discovery 3"},
		"throttled":    {throttledLine(3, "/apis/apps/v1") + responseLine(4, pod, ok, 1000, ""), "client-throttling 3, round-trip 1"},
		"turned away":  {responseLine(0.1, pod, "429 Too Many Requests", 100, "") + responseLine(1.2, pod, ok, 100, ""), "retry-after 1, round-trip 0.2"},
		"a gap":        {responseLine(0.1, pod, ok, 100, "") + responseLine(5.2, pod, ok, 100, ""), "between-requests 5, round-trip 0.2"},
		"a watcher":    {responseLine(0.1, pod+"?watch=true", ok, 100, "") + responseLine(50, pod, ok, 100, ""), ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := scene(t, c.log)
			require.Len(t, r.ClientRuns, 1)
			var parts []string
			for _, part := range r.ClientRuns[0].Parts {
				parts = append(parts, fmt.Sprintf("%s %g", part.Name, part.Seconds))
			}
			assert.Equal(t, c.want, strings.Join(parts, ", "))
			assert.Equal(t, c.want != "", r.Verdict == diagnose.Slow)
			assert.NotEqual(t, diagnose.Quiet, r.Verdict)
		})
	}
}
