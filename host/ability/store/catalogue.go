package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/trust"
)

const catalogueType = "application/vnd.fieldnote.catalogue.v1+json"

// A catalogue is one publisher's signed list of the packages in a folder. It expires, so that a mirror cannot hide
// new versions for ever.
type catalogue struct {
	Format    int       `json:"format"`
	Publisher string    `json:"publisher"`
	Issued    time.Time `json:"issued"`
	Expires   time.Time `json:"expires"`
	Releases  []release `json:"releases"`
}

type release struct {
	Name      string `json:"name"`
	Version   string `json:"version"`
	Statement string `json:"statement"`
}

func catalogueName(publisher string) string { return publisher + ".catalogue" + EnvelopeExt }

// Catalogue signs a new list of the publisher's packages in dir that key has signed, and returns its path.
func Catalogue(dir, publisher string, key trust.PrivateKey, expires time.Time) (string, error) {
	if err := trust.CheckPublisher(publisher); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	c := catalogue{Format: format, Publisher: publisher, Issued: time.Now().UTC(), Expires: expires.UTC()}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), publisher+"__") || !strings.HasSuffix(entry.Name(), EnvelopeExt) {
			continue
		}
		envelope, err := readSmall(os.Open(filepath.Join(dir, entry.Name())))
		if err != nil {
			return "", err
		}
		payload, _ := key.Public().Verify(statementType, envelope)
		if s, err := parseStatement(payload); err == nil {
			c.Releases = append(c.Releases, release{s.Manifest.Name, s.Manifest.Version, digestOf(payload)})
		}
	}
	path := filepath.Join(dir, catalogueName(publisher))
	return path, sign(path, key, catalogueType, c)
}

// lookUp turns publisher/name[@version] into an archive's location.
func (o *Offer) lookUp(ctx context.Context) (*release, error) {
	name, version, _ := strings.Cut(o.request.Source, "@")
	installed, _ := o.project.Pin(name)
	from := location(o.request.Catalogue)
	if from == "" {
		if from = location(installed.Catalogue); from == "" {
			return nil, errors.New("there is no default catalogue; name one with --catalogue, or install a .tgz")
		}
		if err := o.project.approved(installed.items()...); err != nil {
			return nil, err
		}
	}
	from, err := from.absolute()
	if err != nil {
		return nil, err
	}
	c, err := o.readCatalogue(ctx, from, publisherOf(name), installed.Issued)
	if err != nil {
		return nil, fmt.Errorf("the catalogue at %s: %w", from, err)
	}
	best, err := c.choose(name, version)
	if err != nil {
		return nil, err
	}
	o.archive = from.join(archiveName(best.Name, best.Version))
	o.catalogue = Pin{Catalogue: from.String(), Issued: c.Issued}
	return best, nil
}

func (o *Offer) readCatalogue(ctx context.Context, from location, publisher string, seen time.Time) (c catalogue, err error) {
	envelope, err := readSmall(from.join(catalogueName(publisher)).open(ctx, o.request.Stall))
	if err != nil {
		return c, err
	}
	payload, signers, err := o.project.Roots().Verify(catalogueType, envelope)
	if err == nil {
		_, err = signedBy(publisher, signers)
	}
	if errors.Is(err, trust.ErrUntrusted) {
		return c, fmt.Errorf("%w; if you trust its publisher, run `fieldnote trust add %s KEY.pub`", err, publisher)
	} else if err != nil {
		return c, err
	}
	switch err := parse(payload, &c); {
	case err != nil:
		return c, err
	case c.Publisher != publisher:
		return c, fmt.Errorf("it is %.40q's, not %s's", c.Publisher, publisher)
	case time.Now().After(c.Expires):
		return c, fmt.Errorf("it expired on %s; ask %s to renew it (installed abilities still work)", c.Expires.Format(time.DateOnly), publisher)
	case c.Issued.Before(seen):
		return c, fmt.Errorf("it is older than the one seen before, of %s; try again later, or another mirror", seen.Format(time.DateTime))
	}
	return c, nil
}

// choose finds a version or, if none is named, the newest that is not a pre-release.
func (c catalogue) choose(name, version string) (best *release, err error) {
	var versions []string
	for _, r := range c.Releases {
		if r.Name != name || checkRelease(r.Name, r.Version) != nil {
			continue
		}
		versions = append(versions, r.Version)
		fits := r.Version == version || version == "" && !strings.Contains(r.Version, "-")
		if fits && (best == nil || compareVersions(r.Version, best.Version) > 0) {
			best = &r
		}
	}
	switch {
	case versions == nil:
		return nil, errors.New("the catalogue does not list it")
	case best == nil:
		return nil, fmt.Errorf("the catalogue has only %s; name one of these after an @", strings.Join(versions, ", "))
	}
	return best, nil
}
