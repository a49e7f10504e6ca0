package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func passwordFlag(cmd *cobra.Command, password *string) {
	cmd.Flags().StringVar(password, "password", "", "the `password` of an encrypted file (default: $FIELDNOTE_PASSWORD, else asked for on a terminal)")
}

// withPassword calls open with the given password and then, on a terminal, with up to three that the user types.
func (a *app) withPassword(ctx context.Context, name, given string, open func(password string) error) error {
	err := open(cmp.Or(given, os.Getenv("FIELDNOTE_PASSWORD")))
	for tries := 0; tries < 3 && errors.Is(err, sdk.ErrPassword); tries++ {
		typed := a.askHidden(ctx, "Password for "+protocol.OneLine(name)+": ")
		if typed == "" {
			break
		}
		err = open(typed)
	}
	return err
}

// unlock gets the passwords of a question's encrypted files, and of those in the brief that it follows.
func (a *app) unlock(ctx context.Context, h *host.Host, ask protocol.Ask, given string) {
	attachments := ask.Attachments
	if followed, err := h.Library().Find(ask.Follow); err == nil {
		attachments = slices.Concat(attachments, followed.Latest().Attachments)
	}
	for _, attachment := range attachments {
		err := a.withPassword(ctx, attachment.Name, given, func(password string) error { return h.Unlock(ctx, attachment, password) })
		if err != nil && given != "" { // otherwise the brief says as much
			a.note(err.Error())
		}
	}
}
