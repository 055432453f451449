package firefox

import (
	"cmp"
	"context"
)

// device is a keyboard or a mouse, and what it does.
type device struct {
	Type    string   `json:"type"`
	ID      string   `json:"id"`
	Actions []action `json:"actions"`
}

type action struct {
	Type   string `json:"type"`
	Value  string `json:"value,omitempty"`
	X      int    `json:"x"`
	Y      int    `json:"y"`
	Button int    `json:"button"`
}

// keyCodes are WebDriver's, for the keys that are no character.
var keyCodes = map[string]string{
	"Enter": "\uE006", "Escape": "\uE00C", "End": "\uE010", "Home": "\uE011",
	"ArrowLeft": "\uE012", "ArrowUp": "\uE013", "ArrowRight": "\uE014", "ArrowDown": "\uE015",
}

// Press presses keys, each a character or a name such as ArrowDown.
func (b *Browser) Press(ctx context.Context, keys ...string) error {
	var actions []action
	for _, key := range keys {
		code := cmp.Or(keyCodes[key], key)
		actions = append(actions, action{Type: "keyDown", Value: code}, action{Type: "keyUp", Value: code})
	}
	_, err := b.call(ctx, "WebDriver:PerformActions", params{Actions: []device{{"key", "keyboard", actions}}})
	return err
}

// Drag drags the mouse along a line of the window.
func (b *Browser) Drag(ctx context.Context, from, to, y float64) error {
	moveTo := func(x float64) action { return action{Type: "pointerMove", X: int(x), Y: int(y)} }
	actions := []action{moveTo(from), {Type: "pointerDown"}, moveTo(to), {Type: "pointerUp"}}
	_, err := b.call(ctx, "WebDriver:PerformActions", params{Actions: []device{{"pointer", "mouse", actions}}})
	return err
}
