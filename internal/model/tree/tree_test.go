package tree

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/kubelag/kubelag/internal/model/attr"
)

func span(layer string, from, to pcommon.Timestamp, children ...*Span) *Span {
	s := &Span{Span: ptrace.NewSpan(), Resource: pcommon.NewResource(), Children: children}
	s.SetStartTimestamp(from)
	s.SetEndTimestamp(to)
	return s.with(attr.Layer, layer)
}

func (s *Span) with(key, value string) *Span {
	s.Attributes().PutStr(key, value)
	return s
}

func TestRootsJoinsSpansAcrossResourcesInTimeOrder(t *testing.T) {
	traces := ptrace.NewTraces()
	for _, c := range []struct {
		name              string
		trace, id, parent byte
		start             pcommon.Timestamp
	}{{"late child", 1, 3, 1, 9}, {"root", 1, 1, 0, 5}, {"early child", 1, 2, 1, 6}, {"under a caller", 2, 4, 1, 1}} {
		s := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		s.SetName(c.name)
		s.SetTraceID(pcommon.TraceID{c.trace})
		s.SetSpanID(pcommon.SpanID{c.id})
		s.SetParentSpanID(pcommon.SpanID{c.parent})
		s.SetStartTimestamp(c.start)
	}
	roots := Roots(traces)
	require.Len(t, roots, 2)
	var names []string
	for _, root := range roots {
		root.Walk(func(s *Span) { names = append(names, s.Name()) })
	}
	assert.Equal(t, []string{"under a caller", "root", "early child", "late child"}, names)
}

func TestOwnTimesCountEachInstantOnce(t *testing.T) {
	// As in a patch: the webhook and the storage trace overlap, and etcd outlasts the request.
	root := span("apiserver", 0, 100,
		span("storage", 10, 100, span("apiserver", 10, 45), span("etcd", 60, 130)),
		span("webhook", 20, 40))
	times, most := ByLayer(root.OwnTimes())
	assert.Equal(t, map[string]time.Duration{"apiserver": 25, "webhook": 20, "storage": 15, "etcd": 40}, times)
	assert.Equal(t, "etcd", most)
}

func TestTimeThatNoStepCoversIsUnknown(t *testing.T) {
	for want, step := range map[string]*Span{LayerUnknown: span("apiserver", 0, 10), "apiserver": span("apiserver", 0, 90)} {
		root := span("apiserver", 0, 100, span("apiserver", 0, 100, step).with(attr.BlockID, "7"))
		root.SetKind(ptrace.SpanKindServer)
		_, most := ByLayer(root.OwnTimes())
		assert.Equal(t, want, most)
	}
}

func TestAStreamIsAsSlowAsItsLongestWait(t *testing.T) {
	watch := func(children ...*Span) *Span {
		return span("apiserver", 0, 900, children...).with(attr.Streaming, "true")
	}
	assert.EqualValues(t, 30, watch(span("queue", 0, 10), span("storage", 10, 40)).Slowness())
	assert.EqualValues(t, 900, watch().Slowness(), "kept for being long")
	called := watch()
	called.SetParentSpanID(pcommon.SpanID{1})
	assert.Zero(t, called.Slowness())
}

func TestClient(t *testing.T) {
	for _, c := range [][3]string{
		{"kubelet/v1.34.3 (linux/amd64)", "system:node:a", "kubelet as system:node:a"},
		{"deployer/2.4", "deployer", "deployer"},
		{"Helm (go)", "", "Helm"},
		{"", "admin", "admin"},
		{"", "", "10.0.0.7"},
	} {
		assert.Equal(t, c[2], span("", 0, 0).with(attr.UserAgent, c[0]).with(attr.User, c[1]).with(attr.ClientAddress, "10.0.0.7").Client())
	}
}

func TestSlowestAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths, order := make([]time.Duration, 1000), make([]int, 1000)
	for i := range lengths {
		lengths[i], order[i] = time.Duration(random.IntN(200)), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(lengths[b] - lengths[a]) })
	for limit, kept := range map[int]int{0: 1000, 1: 1, 7: 7, 100: 100, 5000: 1000} {
		slowest := Slowest[int]{Limit: limit}
		for i, length := range lengths {
			slowest.Offer(length, func() int { return i })
		}
		assert.Equal(t, order[:kept], slowest.List(), limit)
		assert.Equal(t, 1000, slowest.Seen)
	}
}
