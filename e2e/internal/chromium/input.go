package chromium

import "context"

// Press presses keys, each a character or a name such as ArrowDown.
func (t Tab) Press(ctx context.Context, keys ...string) error {
	var events []params
	for _, key := range keys {
		down := params{Type: "keyDown", Key: key}
		if len(key) == 1 {
			down.Text = key
		}
		events = append(events, down, params{Type: "keyUp", Key: key})
	}
	return t.send(ctx, "Input.dispatchKeyEvent", events...)
}

// Drag drags the mouse along a line of the window.
func (t Tab) Drag(ctx context.Context, from, to, y float64) error {
	at := func(event string, x float64) params {
		return params{Type: event, X: x, Y: y, Button: "left", ClickCount: 1}
	}
	return t.send(ctx, "Input.dispatchMouseEvent", at("mousePressed", from), at("mouseMoved", to), at("mouseReleased", to))
}

// Reload loads the page again.
func (t Tab) Reload(ctx context.Context) error { return t.send(ctx, "Page.reload", params{}) }
