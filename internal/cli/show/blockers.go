package show

import "github.com/kubelag/kubelag/internal/cli/terminal"

// blockers draws the requests that the root waited behind. --audit-id takes their trace ids.
func (d *drawing) blockers() {
	for _, b := range d.root.Blockers() {
		d.paragraph(terminal.Yellow, joined("↳ "+b.Summary, "trace "+b.Trace.String()))
	}
}
