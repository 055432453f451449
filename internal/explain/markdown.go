package explain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/words"
)

// code keeps text from logs as text: a code span allows no markup, link or mention.
func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.NewReplacer("`", "'", "|", "¦").Replace(words.Clean(text)) + "`"
}

type document struct{ strings.Builder }

func (d *document) say(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *document) row(cells ...string) { d.say("| %s |", strings.Join(cells, " | ")) }

func (d *document) table(title string, rows int, columns ...string) {
	if rows > 0 {
		d.say("\n## %s\n", title)
		d.row(columns...)
		d.say("|%s", strings.Repeat(" --- |", len(columns)))
	}
}

// WriteMarkdown writes the whole diagnosis, for a post-mortem.
func (r Report) WriteMarkdown(w io.Writer) error {
	var d document
	d.say("# What was slow\n\n%s\n\n%s Times are in UTC.", r.Summary, r.Caveat)
	for _, c := range r.Causes {
		d.say("\n## %s\n\n%s.\n", c.title(code), c.extent())
		d.say("- **Worst:** %s", c.worst(code))
		if len(c.Victims) > 0 {
			d.say("- **Suffered:** %s", listShares(c.Victims, code, hit))
		}
		for _, e := range c.Worst.Evidence {
			d.say("- **Evidence:** %s: %s", code(e.Source), code(e.Text))
		}
		d.say("- **Next:** %s", c.Worst.NextStep)
	}
	d.table("Timeline", len(r.Incidents), "Start", "Length", "Cause", "Culprit", "Requests", "Failed", "Evidence")
	for _, in := range r.Incidents {
		d.row(in.Start.Format(time.DateTime), words.Duration(in.End.Sub(in.Start)), in.Cause, code(in.Culprit),
			words.Number(in.Requests), words.Number(in.Failed), code(in.Evidence[0].Source))
	}
	d.table("Lost leases", len(r.LostLeases), "Time", "Lease", "Holder", "Losses", "Why", "Evidence")
	for _, l := range r.LostLeases {
		d.row(l.Time.Format(time.DateTime), code(l.Lease), code(l.Service), words.Number(len(l.Losses)), code(l.Summary), code(l.Source))
	}
	d.table("Stuck controllers", len(r.Stuck), "Controller", "Object", "State", "Attempts", "Says", "Evidence")
	for _, l := range r.Stuck {
		d.row(code(l.Controller), code(l.Object), l.State, l.Summary(), code(l.Message), code(l.Source))
	}
	for _, shares := range []struct {
		title, column string
		list          []Share
	}{{"Where the time went", "Layer", r.notableLayers()}, {"Top clients", "Client", r.Clients}, {"Top resources", "Resource", r.Resources}} {
		d.table(shares.title, len(shares.list), shares.column, "Requests", "Time", "Share")
		for _, s := range shares.list {
			d.row(code(s.Name), words.Number(s.Requests), length(s.Seconds), percent(s))
		}
	}
	d.table("Slowest requests", len(r.Slowest), "Start", "Length", "Request", "Client", "Mostly in", "Id")
	for _, q := range r.Slowest {
		d.row(q.Start.Format(time.DateTime), length(q.Seconds), code(q.title()), code(q.Client), q.Layer, code(cmp.Or(q.AuditID, q.TraceID)))
	}
	_, err := io.WriteString(w, d.String())
	return err
}
