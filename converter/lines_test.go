package converter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

// These write the lines of small scenes, with times in milliseconds from noon.

const (
	idA = "aaaaaaaa-0000-4000-8000-000000000001"
	idB = "bbbbbbbb-0000-4000-8000-000000000002"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func at(ms float64) time.Time { return noon.Add(length(ms)) }

func length(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

func stamp(ms float64) string { return at(ms).Format("2006-01-02T15:04:05.000000Z") }

func klogLine(ms float64, message string) string {
	return at(ms).Format("I0102 15:04:05.000000") + "       1 file.go:1] " + message + "\n"
}

func block(n int, from, to float64, header string, items ...string) string {
	prefix := fmt.Sprintf("Trace[%d]: ", n)
	header = fmt.Sprintf("%s (%s) (total time: %.0fms):", header, at(from).Format("02-Jan-2006 15:04:05.000"), to-from)
	lines := slices.Concat([]string{header}, items, []string{fmt.Sprintf("[%s] [%[1]s] END", length(to-from))})
	return klogLine(to, prefix+strings.Join(lines, "\n"+prefix))
}

func handler(name, id, path string) string {
	return fmt.Sprintf("%q accept:application/json, */*,audit-id:%s,client:10.0.0.7,protocol:HTTP/2.0,resource:x,scope:resource,url:%s,user-agent:shop-operator/v1 (linux),verb:X", name, id, path)
}

func step(name string, from, to float64) string {
	return fmt.Sprintf("---%q %.0fms (%s)", name, to-from, at(to).Format("15:04:05.000"))
}

func getBlock(n int, id, path string, from, to float64) string {
	return block(n, from, to, handler("Get", id, path), step("About to write a response", from, to))
}

func audit(id, verb, uri string, status int, from, to float64, annotations ...string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":%q,"stage":"ResponseComplete","requestURI":%q,"verb":%q,`+
		`"user":{"username":"carrier"},"sourceIPs":["10.0.0.7"],"userAgent":"shop-operator/v1 (linux)","responseStatus":{"metadata":{},"code":%d},`+
		`"requestReceivedTimestamp":%q,"stageTimestamp":%q,"annotations":{%s}}`+"\n", id, uri, verb, status, stamp(from), stamp(to), strings.Join(annotations, ","))
}

func etcdLine(ms float64, message, fields string) string {
	return fmt.Sprintf(`{"level":"info","ts":%q,"caller":"file.go:1","msg":%q%s}`+"\n", stamp(ms), message, fields)
}

func etcdTrace(n int, operation, detail, step string, from, to float64) string {
	return etcdLine(to, fmt.Sprintf("trace[%d] %s", n, operation), fmt.Sprintf(`,"detail":"{%s; }","duration":%q,"start":%q,"end":%q,"steps":["trace[%d] '%s'  (duration: %[2]s)"]`,
		detail, length(to-from), stamp(from), stamp(to), n, step))
}

func etcdRange(n int, key string, from, to float64) string {
	return etcdTrace(n, "range", "range_begin:"+key+"; range_end:; response_count:1; response_revision:7", "agreement among raft nodes before linearized reading", from, to)
}

// scene converts one text for each file.
func scene(t *testing.T, s converter.Settings, files ...string) tracetest.Result {
	t.Helper()
	var logs []tracetest.Log
	for i, text := range files {
		logs = append(logs, tracetest.Log{Path: fmt.Sprintf("file%d.log", i), Text: text})
	}
	return tracetest.Run(t, s, logs...)
}

func sketches(r tracetest.Result) (all []string) {
	for _, root := range r.Roots {
		all = append(all, tracetest.Sketch(root))
	}
	return all
}
