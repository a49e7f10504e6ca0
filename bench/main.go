// Command bench measures fieldnote against its targets and rewrites the tables of docs/benchmarks.md.
//
//	go run ./bench [-quick] [-write] [SUITE...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"

	"github.com/fieldnote-go/fieldnote/host"
)

// A suite is one table of figures.
type suite struct {
	name string
	run  func(context.Context, *bench) error
}

var suites = []suite{
	{"peers", peersSuite},
	{"answers", answersSuite},
	{"retrieval", retrievalSuite},
	{"interfaces", interfacesSuite},
	{"citations", citationsSuite},
	{"surveys", surveysSuite},
	{"follow-up", followUpSuite},
	{"remote", remoteSuite},
	{"model", modelSuite},
	{"4b-shape", shapeSuite},
	{"depths", depthsSuite},
	{"index", indexSuite},
	{"bm25", bm25Suite},
	{"web", webSuite},
	{"pages", pagesSuite},
	{"documents", documentsSuite},
	{"attaching", attachingSuite},
	{"pdf-qa", pdfQuestionsSuite},
	{"sight", sightSuite},
	{"abilities", abilitiesSuite},
	{"library", librarySuite},
	{"surfaces", surfacesSuite},
	{"harness", harnessSuite},
}

func main() {
	host.Boot()
	quick := flag.Bool("quick", false, "use small samples")
	write := flag.Bool("write", false, "put the tables in docs/benchmarks.md")
	shared := flag.String("shared", "../shared", "the `folder` with the public test sets in data/, and runtime/ and peers/")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, *shared, *quick, *write, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, shared string, quick, write bool, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("there is no suite %q", name)
		}
	}
	b, err := newBench(ctx, shared, quick)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	failed := 0
	for _, s := range suites {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		b.rows = nil
		fmt.Printf("\n## %s\n\n%s", s.name, tableHead)
		err := s.run(ctx, b)
		if err == nil && write {
			err = writeTable("docs/benchmarks.md", s.name, b.rows)
		}
		if err != nil {
			log.Printf("%s: %v", s.name, err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d suites failed", failed)
	}
	return nil
}
