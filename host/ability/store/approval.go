package store

import (
	"errors"
	"fmt"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/trust"
)

// Brought lists the project's keys and packages, which need the user's approval.
func (p Project) Brought() (items []approval.Item, err error) {
	roots, err := p.Roots().List()
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if !root.Revoked {
			items = append(items, keyItem(root.Publisher, root.Key.ID()))
		}
	}
	pins, err := p.Pins()
	for _, pin := range pins {
		items = append(items, pin.items()...)
	}
	return items, err
}

func keyItem(publisher, id string) approval.Item {
	return approval.Item{Kind: "key", Name: publisher, Value: id}
}

func (pin Pin) items() []approval.Item {
	items := []approval.Item{{Kind: "package", Name: pin.Name + " " + pin.Version, Value: pin.Statement}}
	if pin.Catalogue != "" {
		items = append(items, approval.Item{Kind: "address", Name: "the catalogue of " + pin.Name, Value: pin.Catalogue})
	}
	return items
}

// Approved reports whether this user has approved an installed ability and its key.
func (p Project) Approved(pin Pin) error {
	return p.approved(append(pin.items(), keyItem(publisherOf(pin.Name), pin.Key))...)
}

// ErrUnapproved means that something came with the project, and this user has not approved it.
var ErrUnapproved = errors.New("came with the project and needs your approval; run again with --trust-project")

func (p Project) approved(items ...approval.Item) error {
	pending, err := approval.Pending(string(p), items)
	if len(pending) > 0 {
		return fmt.Errorf("the %s %s %w", pending[0].Kind, pending[0].Name, ErrUnapproved)
	}
	return err
}

// Trust adds a key for a publisher, as the user's own choice.
func (p Project) Trust(publisher string, key trust.PublicKey) (trust.Root, error) {
	root, err := p.Roots().Add(publisher, key)
	if err != nil {
		return root, err
	}
	return root, approval.Approve(string(p), keyItem(publisher, key.ID()))
}
