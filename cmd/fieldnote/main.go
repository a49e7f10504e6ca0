// Command fieldnote turns a question into a cited brief, on your own machine.
package main

import (
	"os"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/cli"
)

func main() {
	host.Boot()
	os.Exit(cli.Main())
}
