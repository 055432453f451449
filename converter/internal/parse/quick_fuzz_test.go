package parse

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// Each quick reader is held equal to the plain one that it stands in for.

const etcdHead = `{"level":"warn","ts":"2026-03-04T10:00:00.400100Z","caller":"a.go:1","msg":`

// usualEtcdLines are the forms that etcd 3.4 to 3.7 write.
var usualEtcdLines = []string{
	`"trace[1] range","detail":"{range_begin:/a; response_count:1; }","duration":"1s","start":"2026-03-04T09:59:59.4Z","end":"2026-03-04T10:00:00.4Z",` +
		`"steps":["trace[1] 'it's a' {key:/b; } (duration: 1s)","b]"],"step_count":2}`,
	`"trace","trace_id":8,"operation":"put","detail":"{}","duration":"2µs","start":"2026-03-04T18:00:00.4+0800","end":"2026-03-04T11:00:00.4Z",` +
		`"steps":[],"step_count":0}`,
	`"apply request took too long","took":"1s","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/a\" ","response":"size:5"}`,
	`"apply request took too long","took":"1s","expected-duration":"100ms","prefix":"","request":"header:<ID:1> txn:<key:\"/a\">","error":"timed out"}`,
	`"request stats","start time":"2026-03-04T09:59:59.4Z","time spent":"1s","remote":"a:1","response type":"/etcdserverpb.KV/Txn",` +
		`"request count":1,"request size":2,"response count":-1,"response size":38,"request content":"compare:<key:\"/a\" mod_revision:2 >"}`,
}

func TestTheUsualEtcdLinesTakeTheQuickWay(t *testing.T) {
	for _, line := range usualEtcdLines {
		require.NotNil(t, new(scratch).readEtcdJSON(etcdHead+line), line)
	}
}

func FuzzEtcdJSON(f *testing.F) {
	for _, line := range usualEtcdLines {
		f.Add(etcdHead + line)
		f.Add(etcdHead + strings.ReplaceAll(line, "/a", `/a\\ \u003c`))
		f.Add(etcdHead + strings.ReplaceAll(line, "/a", `\n \u00b5 \ud83d\ude00`))
		f.Add(etcdHead + strings.ReplaceAll(line, ":38,", ":1e3,"))
		f.Add(etcdHead + strings.ReplaceAll(line, `","`, `", "`))
	}
	f.Fuzz(func(t *testing.T, text string) {
		quick := new(scratch).readEtcdJSON(plainSpaces(text))
		format := formatOf(messageOf(envelope.ZapJSON, []byte(text)))
		if quick == nil || !json.Valid([]byte(text)) || format == nil {
			return
		}
		plain, err := new(Parser).decodePlainly(&Entry{Format: format.name, Shape: envelope.ZapJSON, Text: text}, nil)
		require.NoError(t, err)
		require.Equal(t, plain, quick)
	})
}

func FuzzTextHelpers(f *testing.F) {
	for _, seed := range []string{"", ";", "a;b; c", "; ", "{ a:b; }", "a;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before, after, _ := strings.Cut(text, ";")
		quickBefore, quickAfter := cutByte(text, ';')
		require.Equal(t, []string{before, after}, []string{quickBefore, quickAfter})
		before, after, _ = strings.Cut(text, "; ")
		quickBefore, quickAfter = cutBeforeSpace(text, ';')
		require.Equal(t, []string{before, after}, []string{quickBefore, quickAfter})
		require.Equal(t, strings.Trim(text, "{} ;"), detailMarks.trim(text))
	})
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"117.56399ms", "7.005667319s", "6.312µs", "0s", "5.s", "999999999.999999999s", "1.0000000001s", "1m2s", "-1s", ".5s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quick, ok := parseOneUnit(text); ok {
			plain, err := time.ParseDuration(text)
			require.NoError(t, err)
			require.Equal(t, plain, quick)
		}
	})
}

func FuzzStart(f *testing.F) {
	for _, seed := range []string{"18-Dec-2026 07:46:59.703", "29-Feb-2024 23:59:59.999", "29-Feb-2026 00:00:00.000", "01-anF-2026 00:00:00.000", "01-jan-2026 24:00:00.000"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quick, ok := parseStart(text)
		plain, err := time.Parse(startLayout, text)
		require.Equal(t, err == nil && envelope.Plausible(plain), ok)
		if ok {
			require.Equal(t, record.TimeOf(plain), quick)
		}
	})
}

func FuzzNamesController(f *testing.F) {
	for _, seed := range []string{"Controller", "nnreconcile", "ntroller", "concile", "l", `="msg"="a`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		require.Equal(t, bytes.Contains(text, []byte("ontroller")) || bytes.Contains(text, []byte("econcile")), namesController(text))
		_, plain, found := bytes.Cut(text, []byte(`"msg"="`))
		quick, ok := cutKlogrMessage(text)
		require.Equal(t, found, ok)
		require.Equal(t, plain, quick)
	})
}

func FuzzTails(f *testing.F) {
	for _, seed := range []string{
		` "Get" url:/a (18-Dec-2026 05:39:39.909) (total time: 603ms):`, `(18-Dec-2026 (5:39:39.909) (total time: 3ms):`,
		`  ---"Txn call completed" 602ms (05:39:40.513)]]`, ` 0ms (24:39:40.513)`, `x-5ms (05:39:40.513)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if quick, ok := cutUsualHeaderTail(line); ok {
			plain, ok := cutAnyHeaderTail(line)
			require.True(t, ok)
			require.Equal(t, plain, quick)
		}
		if quick, ok := cutUsualItemTail(line); ok {
			plain, ok := cutAnyItemTail(line)
			require.True(t, ok)
			require.Equal(t, plain, quick)
		}
	})
}

func FuzzSearches(f *testing.F) {
	for _, seed := range []string{"", "]", "a] b] [c", `{"m":1,"msg":"a"}`, `{"msg":"a"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wantBefore, wantAfter, wantFound := strings.Cut(text, "] [")
		before, after, found := cutAt(text, "] [")
		require.Equal(t, []string{wantBefore, wantAfter}, []string{before, after})
		require.Equal(t, wantFound, found)
		require.Equal(t, strings.Index(text, envelope.MessageKey), envelope.MessageKeyAt([]byte(text)))
	})
}

// splitPlainly searches the whole text for each key.
func splitPlainly(text string, keys []knownKey) (fields record.Fields) {
	doubtful := strings.Count(text, ",audit-id:") > 1
	add := func(k knownKey, value string) {
		if name := strings.Trim(k.marker, ",:"); k.kind == kept && (!doubtful || name != "audit-id") {
			fields = append(fields, record.Field{Key: name, Value: value})
		}
	}
	open := keys[0]
	for _, k := range keys[1:] {
		i := strings.Index(text, k.marker)
		if k.kind == final {
			i = strings.LastIndex(text, k.marker)
		}
		if i < 0 || k.kind == optional && strings.Contains(text[:i], ",protocol:") {
			continue
		}
		add(open, text[:i])
		open, text = k, text[i+len(k.marker):]
	}
	add(open, text)
	return fields
}

func FuzzKnownKeys(f *testing.F) {
	const usual = "application/json, */*,audit-id:a,client:b,api-group:,name:c,protocol:HTTP/2.0,resource:pods,url:/api,user-agent:d (e, f),verb:GET"
	f.Add(usual)
	f.Add("/api,user-agent:a,audit-id:b,client:c,accept:*/*,protocol:HTTP/2.0")
	for _, forged := range []string{",audit-id:x", ",verb:x", ",namespace:x"} {
		f.Add(strings.Replace(usual, "/api", forged, 1))
		f.Add(usual + forged)
		f.Add(forged + usual)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, keys := range [][]knownKey{keysSince126, keysUpTo125} {
			require.Equal(t, splitPlainly(text, keys), new(scratch).splitOnKeys(text, keys))
		}
	})
}

func FuzzALineWithNoWritersKeyIsNoReconciles(f *testing.F) {
	for _, seed := range []string{
		`"Done" controller="a" name="b"`, `"Done" reconcileID="a"`, `"Done" logger="controllers.Pod"`, `"controllers.Pod: Done" name="b"`,
		`"Done" "controller"="a" name="b"`, `"" msg="controllers.Pod: Done"`, `"Starting the controller" name="b"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		text := []byte(message)
		if !isKlogMessage(text) || mayNameWriter(text) || !namesController(text) {
			return
		}
		line := new(Parser).decodeLine(&Entry{Shape: envelope.Klog, Text: "I0304 10:00:01.200400 1 a.go:1] " + message})
		require.Nil(t, reconcileLine(line))
	})
}
