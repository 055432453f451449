package parse

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// Each quick reader is held equal to the plain one that it stands in for.

func FuzzEtcdJSON(f *testing.F) {
	const head = `{"level":"warn","ts":"2026-03-04T10:00:00.400100Z","caller":"a.go:1","msg":`
	for _, seed := range []string{
		`"trace[1] range","detail":"{range_begin:/a; }","duration":"1s","steps":["'a'  (duration: 1s)","b]"],"step_count":2}`,
		`"trace","trace_id":8,"operation":"put","steps":[],"step_count":-1}`,
		`"trace","steps":["\\\"y","\u00b5"]}`,
		`"apply request took too long","took":"1s","prefix":"","request":"key:\"/a\\b\" \u003c \n \ud83d\ude00","error":"x"}`,
		`"request stats","start time":"x","request count":1.0,"response size":1e3}`,
		`"request stats", "remote":"a"}`,
	} {
		f.Add(head + seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		memory := &scratch{}
		quick, plain := logLine{Shape: envelope.ZapJSON, scratch: memory}, logLine{Shape: envelope.ZapJSON, scratch: memory}
		if !quick.decodeEtcd(text) {
			require.Equal(t, plain, quick)
			return
		}
		if !json.Valid([]byte(text)) {
			return
		}
		plain.decodeJSON(text)
		require.Equal(t, plain, quick)
		steps := quick.Fields.Get("steps")
		var want []string
		gjson.Parse(steps).ForEach(func(_, value gjson.Result) bool {
			want = append(want, value.Str)
			return true
		})
		if json.Valid([]byte(steps)) {
			require.Equal(t, want, slices.Collect(jsonStrings(steps)))
		}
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
	for _, seed := range []string{"Controller", "nnreconcile", "ntroller", "concile", "n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		require.Equal(t, bytes.Contains(text, []byte("ontroller")) || bytes.Contains(text, []byte("econcile")), namesController(text))
	})
}
