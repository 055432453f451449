package parse

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/kubelag/kubelag/converter/internal/envelope"
)

// The quick way must read valid JSON as gjson does, which a leading space leaves it to.
func FuzzFlatJSON(f *testing.F) {
	for _, seed := range []string{
		`{"level":"warn","msg":"a \"b\" \\","count":-1.0,"steps":["x]","\\\"y"],"last":""}`,
		`{"a":[],"b":["c", "d"],"e":1}`, `{"a":1e3,"b":{"c":"}"},"d":null}`, `{"a":["b",1]}`, `{"\u00b5":"\ud83d\ude00" }`, `{}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quick, slow := logLine{Shape: envelope.ZapJSON}, logLine{Shape: envelope.ZapJSON}
		quick.decodeJSON(text)
		if !json.Valid([]byte(text)) || !strings.HasPrefix(text, "{") {
			return
		}
		slow.decodeJSON(" " + text)
		require.Equal(t, slow, quick)
		for _, value := range gjson.Parse(text).Map() {
			if value.IsArray() {
				require.Equal(t, slices.Collect(jsonStrings(" "+value.Raw)), slices.Collect(jsonStrings(value.Raw)))
			}
		}
	})
}
