package config

import "github.com/fieldnote-go/fieldnote/host/approval"

// Brought returns what the project's files set that needs approval if this user did not put it there: values that
// are declared so, paths that leave the project, and all of harness.json. Call DeclareAbilities first.
func (c *Config) Brought() []approval.Item {
	now := c.current()
	var items []approval.Item
	// An overridden value counts too, since removing a saved one uncovers it in a running host.
	for _, v := range now.taken {
		// Even a default path can leave the project, by a link that came with it.
		outside := v.Type == Path && leaves(c.dir, v.Value.(string))
		if v.From == FromSaved || v.From == FromProject && (v.Approve || outside) || v.From == FromDefault && outside {
			items = append(items, v.item())
		}
	}
	return items
}

func (v Value) item() approval.Item {
	text := v.String()
	switch {
	case v.Secret:
		v.Secret = false
		text = approval.Digest([]byte(v.String()))
	case v.Type == Path:
		text = followLinks(text)
	}
	return approval.Item{Kind: "setting", Name: v.Key, Value: text}
}
