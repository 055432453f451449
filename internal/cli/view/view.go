// Package view makes one self-contained web page of the diagnosis and the traces.
package view

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/kubelag/kubelag/internal/diagnose"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// MaxTraces is how many traces a page holds. Beyond it the slowest are kept.
const MaxTraces = 50_000

// chunkTraces is how many traces the page unpacks to show one.
const chunkTraces = 200

//go:embed page
var files embed.FS

// scripts are put into one scope, in this order.
var scripts = []string{"common.js", "diagnosis.js", "plot.js", "table.js", "waterfall.js", "main.js"}

// Page gathers what the page shows.
type Page struct {
	traces   tree.Slowest[trace]
	names    names
	requests tree.Requests[struct{}]
}

// NewPage returns a Page with no traces.
func NewPage() *Page {
	return &Page{traces: tree.Slowest[trace]{Limit: MaxTraces}}
}

// Add takes a trace.
func (p *Page) Add(root *tree.Span) {
	p.requests.Add(root, struct{}{})
	root, _ = p.requests.Under(root)
	p.traces.Offer(root.Slowness(), func() trace { return p.names.trace(root) })
}

// Omitted counts the traces that the page has no room for.
func (p *Page) Omitted() int { return max(p.traces.Seen-p.traces.Limit, 0) }

// index is what the page reads at its start.
type index struct {
	Report    diagnose.Report `json:"report"`
	Advice    []string        `json:"advice"`
	Omitted   int             `json:"omitted"`
	ChunkSize int             `json:"chunkSize"`
	Names     []string        `json:"names"`
	Rows      []row           `json:"rows"`
}

// Write writes the page, once. Text from logs is in it only as base64, and its
// policy lets it load nothing and run only its own script.
func (p *Page) Write(w io.Writer, report diagnose.Report, advice []string) error {
	traces := p.traces.List()
	contents := index{Report: report, Advice: slices.Concat(report.Gaps, advice), Omitted: p.Omitted(), ChunkSize: chunkTraces, Names: p.names.list, Rows: []row{}}
	for _, t := range traces {
		contents.Rows = append(contents.Rows, t.row)
	}
	style, script := asset("style.css"), `"use strict";`
	for _, name := range scripts {
		script += "\n" + asset(name)
	}
	policy := fmt.Sprintf("default-src 'none'; img-src data:; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'", digest(style), digest(script))
	head, tail, _ := strings.Cut(strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script).Replace(asset("index.html")), "{{data}}")

	out := packer{w: w, zip: gzip.NewWriter(nil)}
	out.text(head)
	out.data("index", func(e *json.Encoder) error { return e.Encode(contents) })
	for i := 0; i < len(traces); i += chunkTraces {
		var trees []json.RawMessage
		for _, t := range traces[i:min(i+chunkTraces, len(traces))] {
			trees = append(trees, t.spans)
		}
		out.data(fmt.Sprint("chunk-", i/chunkTraces), func(e *json.Encoder) error { return e.Encode(trees) })
	}
	out.text(tail)
	return out.err
}

// asset has Unix line ends, as a browser makes them before it checks a digest.
func asset(name string) string {
	text, _ := files.ReadFile("page/" + name) // embedded, so it cannot fail
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// packer keeps its first error.
type packer struct {
	w   io.Writer
	zip *gzip.Writer
	err error
}

func (p *packer) text(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

func (p *packer) data(id string, encode func(*json.Encoder) error) {
	var packed bytes.Buffer
	p.zip.Reset(&packed)
	p.err = errors.Join(p.err, encode(json.NewEncoder(p.zip)), p.zip.Close())
	p.text(`<script type="application/gzip" id="` + id + `">` + base64.StdEncoding.EncodeToString(packed.Bytes()) + "</script>\n")
}
