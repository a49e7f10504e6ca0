package host

import (
	"context"
	"fmt"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Send carries out a view's command. A brief that it starts outlives ctx.
func (h *Host) Send(ctx context.Context, command protocol.Command) (err error) {
	switch c := command.(type) {
	case protocol.Ask:
		_, err = h.desk.Start(c)
	case protocol.Resume:
		_, err = h.desk.Resume(c.Brief, true)
	case protocol.Steering:
		h.desk.Steer(c)
	case protocol.Delete:
		err = h.Delete(ctx, c.Brief)
	case protocol.Choose:
		h.hub.Choose(c.Large)
	case protocol.SetSetting:
		if err = h.config.Save(c.Key, c.Value); err == nil {
			h.hub.Emit(protocol.SettingChanged{Key: c.Key})
		}
	default:
		err = fmt.Errorf("there is no command %T", command)
	}
	return err
}
