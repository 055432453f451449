package explain

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

// Scenes are invented logs, for what no capture holds. Times are seconds after noon.

func at(second float64) time.Time {
	return time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC).Add(duration(second))
}

func stamp(second float64) string { return at(second).Format("2006-01-02T15:04:05.000000Z") }

const pod, lease = "/api/v1/namespaces/shop/pods/web", "/apis/coordination.k8s.io/v1/namespaces/shop/leases/kiln"

// request is an audit event that spent nearly all its time in one latency annotation, if any.
func request(verb, uri string, status int, from, to float64, spentIn string) string {
	var annotation string
	if spentIn != "" {
		annotation = fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, spentIn, duration(to-from-0.002))
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%g","stage":"ResponseComplete","requestURI":%q,"verb":%[1]q,"userAgent":"kiln/v1",`+
		`"responseStatus":{"code":%[4]d},"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n", verb, from, uri, status, stamp(from), stamp(to), annotation)
}

// stall is three gets that all wait for storage until its end.
func stall(from, to float64) string {
	return thrice(func(i float64) string { return request("get", pod, 200, from+i/10, to, "etcd") })
}

func plainLists(uri string) string {
	return thrice(func(i float64) string { return request("list", uri, 200, i, i+3, "") })
}

func thrice(line func(i float64) string) string { return line(0) + line(1) + line(2) }

func etcdLine(second float64, message, fields string) string {
	return fmt.Sprintf(`{"level":"info","ts":%q,"caller":"file.go:1","msg":%q%s}`+"\n", stamp(second), message, fields)
}

func klogLine(second float64, message string) string {
	return at(second).Format("I0102 15:04:05.000000") + "       1 controller.go:1] " + message + "\n"
}

func election(second float64, former, next string, term int) string {
	return etcdLine(second, fmt.Sprintf("raft.node: cc changed leader from %s to %s at term %d", former, next, term), "")
}

func scene(t *testing.T, files ...string) Report {
	t.Helper()
	var logs []tracetest.Log
	for i, text := range files {
		logs = append(logs, tracetest.Log{Path: fmt.Sprintf("%d.log", i), Text: text})
	}
	return diagnose(t, converter.Filter{}, logs...)
}

func TestCauses(t *testing.T) {
	for name, c := range map[string]struct{ log, verdicts string }{
		"one slow request":             {request("get", pod, 200, 0, 5, "etcd"), ""},
		"slow requests, far apart":     {thrice(func(i float64) string { return request("get", pod, 200, 60*i, 60*i+1, "etcd") }), ""},
		"an election that held nobody": {election(1, "aa", "bb", 3), ""},
		"watches that fail":            {thrice(func(i float64) string { return request("watch", "/api/v1/pods?watch=true", 500, i/10, 1, "") }), ""},
		"waits for storage":            {stall(0, 2), "etcd-stall"},
		"one slow sync":                {etcdLine(2, "slow fdatasync", `,"took":"1.5s"`), "etcd-disk: 0.log"},
		"an election":                  {election(-60, "cc", "aa", 2) + stall(0, 2) + election(1.9, "aa", "bb", 3), "etcd-leader: aa"},
		"a defragmentation":            {stall(0, 2) + etcdLine(2, "finished defragmenting directory", `,"took":"1.9s"`), "etcd-defrag: 0.log"},
		"no word on where":             {thrice(func(i float64) string { return request("get", pod, 200, i, i+1, "") }), "unknown"},
		"a queue": {
			thrice(func(i float64) string { return request("get", pod, 200, i/10, 2, "apf-queue-wait") }), "queueing: kiln"},
		"a queue behind a stall": {
			stall(0, 2) + thrice(func(i float64) string { return request("update", pod, 200, 0.5+i/10, 2, "apf-queue-wait") }), "etcd-stall"},
		"webhooks in the audit log alone": {
			thrice(func(i float64) string { return request("update", pod, 200, 20*i, 20*i+1, "validating-webhook") }), "webhook: validating webhooks"},
		"lists": {
			thrice(func(i float64) string {
				return request("list", "/api/v1/pods", 200, 20*i, 20*i+2, "serialize-response-object")
			}), "expensive-list: list pods by kiln"},
		"lists of no logged size":    {plainLists("/api/v1/pods"), "expensive-list: list pods by kiln"},
		"lists no slower than gets":  {plainLists("/api/v1/pods") + thrice(func(i float64) string { return request("get", pod, 200, i, i+2, "") }), "unknown"},
		"lists in a stall":           {plainLists("/api/v1/pods") + stall(0, 5), "etcd-stall"},
		"lists of an aggregated API": {plainLists("/apis/metrics.k8s.io/v1beta1/pods"), "unknown"},
		"slow SQL": {thrice(func(i float64) string {
			return fmt.Sprintf(`time=%q level=info msg="Slow SQL: SELECT 1" duration=1.25s started=%q`+"\n", stamp(2+i), stamp(0.75+i))
		}), "kine: 0.log"},
	} {
		t.Run(name, func(t *testing.T) {
			r := scene(t, c.log)
			assert.Equal(t, c.verdicts, strings.Join(verdicts(r.Incidents), ", "))
			for _, in := range r.Incidents {
				assert.NotEmpty(t, in.Evidence)
				assert.NotEmpty(t, in.NextStep)
			}
		})
	}
}

func TestAnElectionOfNoLengthIsStillEvidence(t *testing.T) {
	r := scene(t, stall(0, 2), election(1.9, "aa", "bb", 3))
	require.Len(t, r.Incidents, 1)
	assert.Equal(t, "bb became leader in term 3", r.Incidents[0].Evidence[0].Text)
}

func TestAWriteLostInAnElectionDoesNotMergeTwoIncidents(t *testing.T) {
	r := scene(t, stall(0, 2)+request("update", pod, 500, 0.5, 7.5, "etcd")+stall(6, 8),
		election(1.9, "aa", "bb", 3)+etcdLine(8, "slow fdatasync", `,"took":"2s"`))
	require.Equal(t, []string{"etcd-leader: aa", "etcd-disk: cc"}, verdicts(r.Incidents))
	assert.WithinDuration(t, at(2), r.Incidents[0].End, 10*time.Millisecond)
	assert.Equal(t, []int{4, 1, 3, 0}, []int{r.Incidents[0].Requests, r.Incidents[0].Failed, r.Incidents[1].Requests, r.Incidents[1].Failed})
}

func TestQuickFailuresAndLongWatchesAreNotSlow(t *testing.T) {
	watch := strings.Replace(request("watch", "/api/v1/pods?watch=true", 200, 0, 300, ""), "watch-0", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", 1)
	r := scene(t, watch+thrice(func(i float64) string { return request("get", "/readyz", 500, i, i+0.002, "") }))
	assert.Equal(t, "Nothing was slow in these logs. 3 requests failed quickly.", r.Summary)
	assert.Empty(t, r.Slowest)
}

func TestALostLeaseNamesWhatItWaitedFor(t *testing.T) {
	const failed = "failed to renew lease shop/kiln: context deadline exceeded"
	loss, again := klogLine(11, failed), klogLine(600, failed)
	other := request("update", lease+"-2", 200, 0, 11, "etcd")
	r := scene(t, stall(0, 6)+other+request("update", lease, 504, 1, 11, "etcd"), etcdLine(11, "slow fdatasync", `,"took":"11s"`), loss+again)
	require.Len(t, r.LostLeases, 1)
	assert.Equal(t, []time.Time{at(11), at(600)}, r.LostLeases[0].Losses)
	assert.Contains(t, text(t, r, 120), ", 2 times\n  When     2026-03-04 12:00:11\n  Why      update leases took 10.0 s")
	assert.Equal(t, "2.log:1", r.LostLeases[0].Source)
	assert.Equal(t, "update-1", r.LostLeases[0].Renewal.AuditID)
	assert.Equal(t, "update leases took 10.0 s, mostly in the storage layer; it was lost during an incident: etcd-disk", r.LostLeases[0].Summary)

	r = scene(t, loss)
	assert.Equal(t, "1 leader lease lost.", r.Summary)
	assert.Equal(t, "no slow request for it is in these logs", r.LostLeases[0].Summary)
}

func failingReconciles(message string) string {
	return thrice(func(i float64) string {
		return klogLine(10*i, fmt.Sprintf(`"Reconciler error" err=%q controller="kiln" namespace="shop" name="a" reconcileID="%g"`, message, i))
	})
}

func TestAStuckController(t *testing.T) {
	assert.Equal(t, `1 object kept failing to reconcile.

failing: kiln shop/a · 3 attempts in 20.0 s, 3 failed, about 10.0 s apart
  Says     too cold
  Evidence 0.log:3
`, text(t, scene(t, failingReconciles("too cold")), 80))
}

func TestMemoryIsBoundedAndKeepsTheWorst(t *testing.T) {
	e := New(slow)
	for i := range maxSpells + 1 {
		length := time.Second + time.Duration(i%1000)*time.Millisecond
		e.storage.add(&spell{from: at(10 * float64(i)), to: at(10 * float64(i)).Add(length), busy: length})
		e.clients.add(fmt.Sprint("client ", i), sum{1, length})
		trackOf(e.webhooks, fmt.Sprint("webhook ", i))
	}
	e.bound()
	assert.Len(t, e.storage.spells, maxSpells/2)
	for _, s := range e.storage.spells {
		require.GreaterOrEqual(t, s.length(), 1499*time.Millisecond)
	}
	assert.Len(t, e.webhooks, maxTracks+1)
	assert.LessOrEqual(t, len(e.clients.byName), maxNames)
	assert.Equal(t, maxSpells+1, e.clients.total.requests)
	assert.InDelta(t, 1.999, e.clients.top(1)[0].Seconds, 1e-9)
}
