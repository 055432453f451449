package kubelagreceiver

import (
	"bytes"
	"sync/atomic"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"

	"github.com/kubelag/kubelag/converter"
)

// fileconsumer allocates, copies and reads the clock for each token, which costs
// more than the converter spends on a line of noise. So a token is several lines.

// tokenBytes keeps a batch of 100 tokens, which each file that is being read holds, below half a MiB.
const tokenBytes = 4 << 10

// extraLines is how many more lines than tokens a file has had. It is kept among the file's
// attributes, which fileconsumer carries through rotations and saves with the file's offset.
const extraLines = "kubelag.extra_lines"

// tokenizer cuts files into tokens, and those into numbered lines. It is safe for concurrent use.
type tokenizer struct {
	// isOn is false if the user's options say how to cut, decode or trim a line. fileconsumer then makes the tokens.
	isOn    bool
	maxLine int
	// sawLongLine makes each token one line, until the poll ends. fileconsumer drops the token after one that it has truncated.
	sawLongLine atomic.Bool
}

func newTokenizer(c *fileconsumer.Config) *tokenizer {
	usual := defaultFiles()
	isOn := c.Encoding == usual.Encoding && c.SplitConfig == usual.SplitConfig && c.TrimConfig == usual.TrimConfig && c.Header == nil
	return &tokenizer{isOn: isOn, maxLine: int(c.MaxLogSize)}
}

func (t *tokenizer) options() []fileconsumer.Option {
	if !t.isOn {
		return nil
	}
	return []fileconsumer.Option{fileconsumer.WithSplitFunc(t.split)}
}

// split is a bufio.SplitFunc. A token lacks its last newline.
func (t *tokenizer) split(data []byte, _ bool) (advance int, token []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		if len(data) >= t.maxLine {
			t.sawLongLine.Store(true)
		}
		return 0, nil, nil
	}
	if !t.sawLongLine.Load() {
		end = max(end, bytes.LastIndexByte(data[:min(len(data), tokenBytes, t.maxLine)], '\n'))
	}
	return end + 1, data[:end], nil
}

func (t *tokenizer) endPoll() { t.sawLongLine.Store(false) }

// appendLines takes some of a file's tokens, and counts their lines. Before is the number of its earlier tokens.
func (t *tokenizer) appendLines(lines []converter.Line, tokens [][]byte, attributes map[string]any, before int) []converter.Line {
	extra, _ := attributes[extraLines].(float64) // as JSON gives it back
	number := before + int(extra)
	add := func(text []byte) {
		number++
		lines = append(lines, converter.Line{Text: text, Number: number})
	}
	for _, token := range tokens {
		if !t.isOn {
			add(token)
			continue
		}
		for text := range bytes.SplitSeq(token, []byte("\n")) {
			add(text)
		}
	}
	attributes[extraLines] = float64(number - before - len(tokens))
	return lines
}
