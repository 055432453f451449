package diagnose_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/diagnosetest"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
	"github.com/kubelag/kubelag/internal/diagnose"
)

// Scenes are invented logs, for what no capture holds. Times are seconds after noon.

func at(second float64) time.Time {
	return time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC).Add(diagnose.Duration(second))
}

func stamp(second float64) string { return at(second).Format("2006-01-02T15:04:05.000000Z") }

const pod, lease = "/api/v1/namespaces/shop/pods/web", "/apis/coordination.k8s.io/v1/namespaces/shop/leases/kiln"

// request is an audit event that spent nearly all its time in one latency annotation, if any.
func request(verb, uri string, status int, from, to float64, spentIn string) string {
	var annotation string
	if spentIn != "" {
		annotation = fmt.Sprintf(`"apiserver.latency.k8s.io/%s":%q`, spentIn, diagnose.Duration(to-from-0.002))
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%s-%g","stage":"ResponseComplete","requestURI":%q,"verb":%[1]q,"userAgent":"kiln/v1",`+
		`"responseStatus":{"code":%[4]d},"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n", verb, from, uri, status, stamp(from), stamp(to), annotation)
}

// stall is three gets that all wait for storage until its end.
func stall(from, to float64) string {
	return thrice(func(i float64) string { return request("get", pod, 200, from+i/10, to, "etcd") })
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

func scene(t *testing.T, files ...string) diagnose.Report {
	t.Helper()
	var logs []tracetest.Log
	for i, text := range files {
		logs = append(logs, tracetest.Log{Path: fmt.Sprintf("%d.log", i), Text: text})
	}
	return diagnosetest.Run(t, converter.Settings{}, logs...)
}

func TestAnElectionOfNoLengthIsStillEvidence(t *testing.T) {
	r := scene(t, stall(0, 2), election(1.9, "aa", "bb", 3))
	require.Len(t, r.Incidents, 1)
	assert.Equal(t, "etcd member bb became leader in term 3", r.Incidents[0].Evidence[0].Text)
}

func TestAWriteLostInAnElectionDoesNotMergeTwoIncidents(t *testing.T) {
	r := scene(t, stall(0, 2)+request("update", pod, 500, 0.5, 7.5, "etcd")+stall(6, 8),
		election(1.9, "aa", "bb", 3)+etcdLine(8, "slow fdatasync", `,"took":"2s"`))
	require.Equal(t, []string{"etcd-leader: etcd member aa", "etcd-disk: etcd member cc"}, verdicts(r.Incidents))
	assert.WithinDuration(t, at(2), r.Incidents[0].End, 10*time.Millisecond)
	assert.Equal(t, []int{4, 1, 3, 0}, []int{r.Incidents[0].Requests, r.Incidents[0].Failed, r.Incidents[1].Requests, r.Incidents[1].Failed})
}

func TestFailedProbesAndLongWatchesAreNotSlow(t *testing.T) {
	watch := strings.Replace(request("watch", "/api/v1/pods?watch=true", 200, 0, 300, ""), "watch-0", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", 1)
	r := scene(t, watch+thrice(func(i float64) string { return request("get", "/readyz", 500, i, i+0.002, "") }))
	assert.Equal(t, diagnose.Quiet, r.Verdict)
	assert.Empty(t, r.Slowest)
}

func TestALostLeaseNamesWhatItWaitedFor(t *testing.T) {
	const failed = "failed to renew lease shop/kiln: context deadline exceeded"
	loss, again := klogLine(11, failed), klogLine(600, failed)
	other := request("update", lease+"-2", 200, 0, 11, "etcd")
	r := scene(t, stall(0, 6)+other+request("update", lease, 504, 1, 11, "etcd"), etcdLine(11, "slow fdatasync", `,"took":"11s"`), loss+again)
	require.Len(t, r.LostLeases, 1)
	assert.Equal(t, []time.Time{at(11), at(600)}, r.LostLeases[0].Losses)
	assert.Equal(t, "2.log:1", r.LostLeases[0].Source)
	assert.Equal(t, "update-1", r.LostLeases[0].Renewal.AuditID)
	assert.Equal(t, "`update leases` took 10.0 s, mostly waiting for the datastore; it was lost during an incident: etcd-disk", r.LostLeases[0].Summary)

	r = scene(t, loss)
	assert.Equal(t, diagnose.Slow, r.Verdict)
	assert.Equal(t, "these logs have no error and no slow request for it", r.LostLeases[0].Summary)
}

func TestAProvenCauseRanksAboveManyBlips(t *testing.T) {
	var blips strings.Builder
	for i := range 59 {
		blips.WriteString(stall(float64(1000+20*i), float64(1000+20*i)+0.9))
	}
	r := scene(t, blips.String(), etcdLine(2, "slow fdatasync", `,"took":"1.5s"`))
	require.Len(t, r.Causes, 2)
	assert.Equal(t, "etcd-disk", r.Causes[0].Cause)
	assert.Equal(t, 59, r.Causes[1].Incidents)
}

func TestAClientWhoseRateRoseJustBeforeIsTheCause(t *testing.T) {
	var log strings.Builder
	for i := range 150 {
		second := float64(i) / 2
		log.WriteString(request("get", pod, 200, second, second+0.004, ""))
		if second < 60 || second >= 66 {
			continue
		}
		// For six seconds another client sends 100 requests a second, and the first is slow.
		for j := range 50 {
			sent := second + float64(j)/100
			log.WriteString(strings.Replace(request("update", pod, 200, sent, sent+0.004, ""), "kiln/", "loom/", 1))
		}
		if second >= 61 {
			log.WriteString(request("get", pod, 200, second-0.73, second+0.41, ""))
		}
	}
	r := scene(t, log.String())
	require.Equal(t, []string{"noisy-client: loom"}, verdicts(r.Incidents))
	assert.Equal(t, "likely", r.Incidents[0].Confidence)
}

func TestTroubleThatNeverEndsIsOneIncidentWithExactCounts(t *testing.T) {
	// That is an hour, so it is judged in many pieces.
	const requests = 1800
	var log strings.Builder
	for i := range requests {
		log.WriteString(request("update", pod, 200, float64(2*i), float64(2*i+1), "validating-webhook"))
	}
	r := scene(t, log.String())
	require.Len(t, r.Incidents, 1)
	assert.Equal(t, requests, r.Incidents[0].Requests)
	assert.WithinDuration(t, at(2*requests-1), r.Incidents[0].End, time.Millisecond)
}
