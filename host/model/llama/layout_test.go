package llama

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/hybridgroup/yzma/pkg/llama"
	"github.com/hybridgroup/yzma/pkg/mtmd"
)

var headers = flag.String("headers", "", "record testdata/layout.txt from llama.h and mtmd.h in this `folder`, with cc")

// structs are those that cross the boundary.
var structs = []struct {
	name string
	ours any
}{
	{"llama_model_params", llama.ModelParams{}},
	{"llama_context_params", llama.ContextParams{}},
	{"llama_batch", llama.BatchData{}},
	{"mtmd_context_params", mtmd.ContextParamsType{}},
	{"mtmd_input_text", mtmd.InputText{}},
}

// The recording gives the release, and each struct's size with the offset and size of each field.
func TestStructsMatchTheCHeaders(t *testing.T) {
	const recording = "testdata/layout.txt"
	if *headers != "" {
		if err := os.WriteFile(recording, measureHeaders(t), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got := []string{Version}
	for _, s := range structs {
		kind := reflect.TypeOf(s.ours)
		got = append(got, s.name, fmt.Sprint(kind.Size()))
		for field := range kind.Fields() {
			got = append(got, fmt.Sprintf("%d+%d", field.Offset, field.Type.Size()))
		}
	}
	want, err := os.ReadFile(recording)
	if err != nil || !reflect.DeepEqual(got, strings.Fields(string(want))) {
		t.Errorf("the binding has\n%s\nand the headers\n%s%v", got, want, err)
	}
}

func measureHeaders(t *testing.T) []byte {
	core, err1 := os.ReadFile(filepath.Join(*headers, "llama.h"))
	sight, err2 := os.ReadFile(filepath.Join(*headers, "mtmd.h"))
	if err := cmp.Or(err1, err2); err != nil {
		t.Fatal(err)
	}
	source := regexp.MustCompile(`//.*|/\*(?s:.*?)\*/`).ReplaceAllString(string(core)+string(sight), "")
	program := "#include <stdio.h>\n#include \"mtmd.h\"\nint main() {\nprintf(\"" + Version + "\");\n"
	for _, s := range structs {
		program += fmt.Sprintf(`printf("\n%[1]s %%zu", sizeof(struct %[1]s));`, s.name)
		body := regexp.MustCompile(`struct ` + s.name + ` \{[^}]*`).FindString(source)
		for _, field := range regexp.MustCompile(`(\w+);`).FindAllStringSubmatch(body, -1) {
			program += fmt.Sprintf(`printf(" %%zu+%%zu", offsetof(struct %[1]s, %[2]s), sizeof(((struct %[1]s *)0)->%[2]s));`, s.name, field[1])
		}
	}
	binary := filepath.Join(t.TempDir(), "layout")
	compile := exec.Command("cc", "-I", *headers, "-x", "c", "-o", binary, "-")
	compile.Stdin = strings.NewReader(program + `puts(""); }`)
	if said, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	out, err := exec.Command(binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}
