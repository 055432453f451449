package explain

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/cli/terminal"
	"github.com/kubelag/kubelag/internal/diagnose/loops"
	"github.com/kubelag/kubelag/internal/model/words"
)

// These say the same in text and in Markdown.

func (c Cause) title(quote func(string) string) string {
	var names []string
	for _, name := range c.Culprits[:min(len(c.Culprits), onScreen)] {
		names = append(names, quote(name))
	}
	if more := len(c.Culprits) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.TrimSuffix(c.Cause+": "+strings.Join(names, ", "), ": ")
}

func (c Cause) worst(quote func(string) string) string {
	when := c.Worst.Start.Format(time.DateTime) + " for " + words.Duration(c.Worst.End.Sub(c.Worst.Start))
	if len(c.Culprits) > 1 && c.Worst.Culprit != "" {
		when += ", " + quote(c.Worst.Culprit)
	}
	return when + ". " + c.Worst.Summary
}

func (c Cause) extent() string {
	text := words.Count(c.Incidents, "incident") + ", " + length(c.Seconds)
	if c.Requests > 0 {
		text += ", " + words.Count(c.Requests, "request")
	}
	if c.Failed > 0 {
		text += ", " + words.Number(c.Failed) + " failed"
	}
	return text
}

func (q Request) title() string { return strings.TrimSpace(q.Name + " " + q.Object) }

func length(seconds float64) string { return words.Duration(duration(seconds)) }

func listShares(shares []Share, quote func(string) string, figure func(Share) string) string {
	var parts []string
	for _, s := range shares {
		parts = append(parts, quote(s.Name)+" "+figure(s))
	}
	return strings.Join(parts, ", ")
}

func percent(s Share) string  { return fmt.Sprintf("%.0f%%", 100*s.Share) }
func hit(s Share) string      { return "(" + words.Count(s.Requests, "request") + ")" }
func asIs(text string) string { return text }

func (r Report) notableLayers() (layers []Share) {
	for _, l := range r.Layers {
		if l.Share >= 0.005 {
			layers = append(layers, l)
		}
	}
	return layers
}

// onScreen is how many entries of a list the text has room for.
const onScreen = 3

type page struct {
	terminal.Screen
	out strings.Builder
}

const labelWidth = 11

// field writes a label, and text that wraps beside it.
func (p *page) field(label, text string) {
	for _, line := range terminal.Paragraph(text, p.Width-labelWidth) {
		if line != "" {
			p.row(label, line)
		}
		label = ""
	}
}

func (p *page) row(label, line string) {
	fmt.Fprintf(&p.out, "%s%s\n", p.Paint(terminal.Dim, terminal.Pad(label, labelWidth)), terminal.Fit(line, p.Width-labelWidth))
}

func (p *page) heading(style terminal.Style, title, rest string) {
	title = terminal.Fit(title, p.Width)
	if terminal.Width(title+" · "+rest) > p.Width {
		fmt.Fprintf(&p.out, "\n%s\n", p.Paint(style, title))
		p.row("", rest)
		return
	}
	fmt.Fprintf(&p.out, "\n%s · %s\n", p.Paint(style, title), words.Clean(rest))
}

func (p *page) more(n int, what string) {
	if n > onScreen {
		fmt.Fprintf(&p.out, "\n%s\n", p.Paint(terminal.Dim, terminal.Fit(words.Count(n-onScreen, "more "+what)+": see --format markdown.", p.Width)))
	}
}

// WriteText writes the diagnosis to fit about one screen.
func (r Report) WriteText(w io.Writer, screen terminal.Screen) error {
	p := &page{Screen: screen}
	for _, line := range terminal.Wrap(r.Summary, p.Width) {
		p.out.WriteString(p.Paint(terminal.Bold, line) + "\n")
	}
	for _, c := range r.Causes {
		p.cause(c)
	}
	for _, l := range r.LostLeases[:min(len(r.LostLeases), onScreen)] {
		p.heading(terminal.Alarm, "lost lease "+l.Lease, l.Service+", "+words.Count(len(l.Losses), "time"))
		p.row("  When", l.Time.Format(time.DateTime))
		p.field("  Why", l.Summary)
		p.row("  Evidence", terminal.Tail(l.Source, p.Width-labelWidth))
	}
	p.more(len(r.LostLeases), "lost lease")
	for _, l := range r.Stuck[:min(len(r.Stuck), onScreen)] {
		p.loop(l)
	}
	p.more(len(r.Stuck), "loop")
	if len(r.Slowest) > 0 {
		p.out.WriteString("\n")
		p.field("Time in", listShares(r.notableLayers(), asIs, percent))
		p.field("Clients", listShares(r.Clients, asIs, percent))
		p.field("Resources", listShares(r.Resources, asIs, percent))
		for i, q := range r.Slowest[:min(len(r.Slowest), onScreen)] {
			p.row([]string{"Slowest", ""}[min(i, 1)], fmt.Sprintf("%s  %s  %s", length(q.Seconds), cmp.Or(q.AuditID, q.TraceID), q.title()))
		}
	}
	if len(r.Slowest)+len(r.Incidents) > 0 {
		p.out.WriteString("\n")
		for _, line := range terminal.Wrap(r.Caveat, p.Width) {
			p.out.WriteString(p.Paint(terminal.Dim, line) + "\n")
		}
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}

func (p *page) cause(c Cause) {
	p.heading(terminal.Alarm, c.title(asIs), c.extent())
	label := "  Worst"
	if c.Incidents == 1 {
		label = "  When"
	}
	p.field(label, c.worst(asIs))
	p.field("  Suffered", listShares(c.Victims, asIs, hit))
	for i, e := range c.Worst.Evidence[:min(len(c.Worst.Evidence), 2)] {
		// The folder gives way to what the line says, but the file's name does not.
		room := max(p.Width-labelWidth-terminal.Width(e.Text)-2, min(terminal.Width(filepath.Base(e.Source))+2, p.Width/2))
		p.row([]string{"  Evidence", ""}[i], terminal.Tail(e.Source, room)+"  "+e.Text)
	}
	p.field("  Next", c.Worst.NextStep)
}

func (p *page) loop(l loops.Loop) {
	style := terminal.Bold
	if l.State == loops.Failing {
		style = terminal.Alarm
	}
	p.heading(style, strings.TrimSpace(l.State+": "+l.Controller+" "+l.Object), l.Summary())
	p.field("  Says", l.Message)
	p.row("  Evidence", terminal.Tail(l.Source, p.Width-labelWidth))
}
