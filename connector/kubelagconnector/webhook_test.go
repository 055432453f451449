package kubelagconnector

import (
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
)

// testdata/eventlist.json is a batch from kube-apiserver 1.34.3, with bodies, and
// eventlist-audit.log is what that apiserver wrote to its audit file of the same requests.
func readTestdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(content)
}

// posted is what the webhookevent receiver makes of a request from the apiserver.
func posted(body string, as shape) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("timeout", "30s")
	as(body, resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty())
	return logs
}

func TestAnEventListGivesTheTreesOfTheAuditFile(t *testing.T) {
	list := readTestdata(t, "eventlist.json")
	require.NotContains(t, list, `"kind":"Event",`)
	want := tracetest.Convert(t, converter.Settings{}, tracetest.Log{Path: "audit.log", Text: readTestdata(t, "eventlist-audit.log")})
	require.Len(t, want, 1)
	// A batch has up to 400 events, and one with bodies can come to megabytes.
	head, items, _ := strings.Cut(list, `"items":[`)
	filler := `{"level":"Request","auditID":"filler","stage":"RequestReceived","requestURI":"/api/v1/pods","verb":"create","requestObject":{"note":"` +
		strings.Repeat("x", 25_000) + `"},"requestReceivedTimestamp":"2026-12-26T09:21:04.000000Z","stageTimestamp":"2026-12-26T09:21:04.000000Z"},`
	for size, body := range map[string]string{"as recorded": list, "10 MB": head + `"items":[` + strings.Repeat(filler, 392) + items} {
		for _, name := range []string{"text", "parsed body"} {
			t.Run(size+", "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					sink := new(consumertest.TracesSink)
					c := start(t, defaults(), sink)
					require.NoError(t, c.ConsumeLogs(t.Context(), posted(body, shapes[name])))
					require.NoError(t, c.Shutdown(t.Context()))
					got := tracetest.Trees(t, sink.AllTraces())
					sameTrees(t, want, got)
					assert.Equal(t, want[0].Attributes().AsRaw(), got[0].Attributes().AsRaw())
					assert.Equal(t, want[0].Resource.Attributes().AsRaw(), got[0].Resource.Attributes().AsRaw())
				})
			})
		}
	}
}

func TestEachApiserverThatCallsTheWebhookIsASourceOfItsOwn(t *testing.T) {
	logs := posted(readTestdata(t, "eventlist.json"), asText).ResourceLogs().At(0)
	pathFrom := func(address net.Addr) string {
		sender := senderOf(client.NewContext(t.Context(), client.Info{Addr: address}))
		return recordsOf(logs, sender)[0].from.Path
	}
	assert.Equal(t, "audit-webhook/192.0.2.1", pathFrom(&net.IPAddr{IP: net.IPv4(192, 0, 2, 1)}))
	assert.Equal(t, "audit-webhook/192.0.2.2", pathFrom(&net.TCPAddr{IP: net.IPv4(192, 0, 2, 2), Port: 40000}))
	assert.Equal(t, "audit-webhook/", pathFrom(nil))
}
