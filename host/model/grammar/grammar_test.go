package grammar

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

var schemas = []struct {
	schema       string
	fits, misfit []string
}{
	{`{"type":"string","minLength":1,"maxLength":3}`, []string{`"é橋🌉"`, `"\n\u00e9"`}, []string{`""`, `"abcd"`, "\"\n\"", `"\x"`}},
	{`{"type":"integer","minimum":-2,"maximum":11}`, []string{`-2`, `1`, `11`}, []string{`12`, `-3`, `01`, `1.5`}},
	{`{"type":["number","null"],"minimum":0}`, []string{`0.25`, `null`}, []string{`-1`, `1.`}},
	{`{"enum":["a", 1, null]}`, []string{`"a"`, `1`, `null`}, []string{`"b"`}},
	{`{"type":"array","items":{"const":true},"minItems":2,"maxItems":3}`, []string{`[true, true]`}, []string{`[true]`, `[true, true, true, true]`}},
	{
		`{"type":"object","properties":{"z":{"type":"boolean"},"m":{"const":1},"a":{"type":"null"}},"required":["m"]}`,
		[]string{`{"m": 1}`, `{"z": true, "m": 1, "a": null}`}, []string{`{}`, `{"z": true}`, `{"m": 1, "z": true}`, `{"m": 1, }`},
	},
	{`{"properties":{"a":{"const":1},"b":{"const":2}}}`, []string{`{}`, `{"b": 2}`}, []string{`{, "b": 2}`}},
	{`{"type":"object","additionalProperties":{"type":"boolean"}}`, []string{`{"k": true, "l": false}`}, []string{`{"k": 1}`}},
	{
		`{"$defs":{"tree":{"anyOf":[{"type":"null"},{"type":"array","items":{"$ref":"#/$defs/tree"},"maxItems":2}]}},"$ref":"#/$defs/tree"}`,
		[]string{`[[null], []]`}, []string{`[1]`},
	},
	{`{}`, []string{`{"a": [1, "b", {}]}`}, []string{`nul`}},
}

func matches(rule *Rule, text string) bool {
	state, ok := rule.Start().Advance(text)
	return ok && state.Whole()
}

func TestSchemasAcceptAndRefuse(t *testing.T) {
	for _, c := range schemas {
		rule, err := JSON([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		for want, texts := range map[bool][]string{true: c.fits, false: c.misfit} {
			for _, text := range texts {
				if matches(rule, text) != want {
					t.Errorf("%s: %s should match: %v", c.schema, text, want)
				}
			}
		}
	}
}

// walk writes whatever a rule allows, as a model of pure noise would.
func walk(rule *Rule, random *rand.Rand) (text string, whole bool) {
	const alphabet = "\"\"\"{}[],: \\-.0129truefalsn\n\xc3\xa9/b"
	state := rule.Start()
	for tries := 0; tries < 5000 && !state.Finished() && (!state.Whole() || random.IntN(40) > 0); tries++ {
		piece := state.Forced()
		if piece == "" {
			piece = (alphabet + "mz")[random.IntN(len(alphabet)+2):][:1]
		}
		if next, ok := state.Advance(piece); ok {
			state, text = next, text+piece
		}
	}
	return text, state.Whole()
}

func TestWhateverIsAllowedPassesAValidator(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range schemas {
		var schema jsonschema.Schema
		if err := json.Unmarshal([]byte(c.schema), &schema); err != nil {
			t.Fatal(err)
		}
		validator, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		rule, _ := JSON([]byte(c.schema))
		finished := 0
		for range 100 {
			var value any
			if text, whole := walk(rule, random); !whole {
				continue
			} else if err := json.Unmarshal([]byte(text), &value); err != nil || validator.Validate(value) != nil {
				t.Fatalf("%s allowed %q", c.schema, text)
			}
			finished++
		}
		if finished < 50 {
			t.Errorf("%s: only %d of 100 walks came to an end", c.schema, finished)
		}
	}
}

func TestForcedTextStopsAtTheFirstChoice(t *testing.T) {
	rule, _ := JSON([]byte(`{"properties":{"kind":{"enum":["north","north-east"]},"n":{"type":"integer"}},"required":["kind","n"]}`))
	for read, want := range map[string]string{``: `{"kind": "north`, `{"kind": "north-`: `east", "n": `, `{"kind": "north", "n": 1`: ``} {
		if state, _ := rule.Start().Advance(read); state.Forced() != want {
			t.Errorf("after %s, %q is forced, not %q", read, state.Forced(), want)
		}
	}
}

func TestThroughEndsAtTheFirstEnd(t *testing.T) {
	rule := Through("\n</p>")
	if !matches(rule, "a\n\n</\n</p>") || matches(rule, "a\n</p>b\n</p>") || matches(rule, "a</p>") {
		t.Error("Through is wrong")
	}
}

var refused = []string{
	`[`, `false`, `{"type":"word"}`, `{"$ref":"#"}`, `{"anyOf":[{"$ref":"#"}]}`, `{"$ref":"#/nowhere"}`, `{"$ref":"http://localhost/schema"}`,
	`{"allOf":[{},{}]}`, `{"properties":[]}`, `{"type":"integer","minimum":3,"maximum":2}`,
}

func TestBadSchemasAreRefused(t *testing.T) {
	for _, schema := range refused {
		if _, err := JSON([]byte(schema)); err == nil {
			t.Errorf("%s was accepted", schema)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, c := range schemas {
		f.Add(c.schema)
	}
	for _, schema := range refused {
		f.Add(schema)
	}
	f.Add(`{"anyOf":[{"type":"array","items":{"$ref":"#/b"}},{"$ref":"#/b"}],"b":{"anyOf":[{"$ref":"#"}]}}`)
	f.Add(`{"$ref":"#/a","a":{"anyOf":[{"type":"array","items":{"$ref":"#/b"}},{"$ref":"#/b"}]},"b":{"anyOf":[{"$ref":"#/a"}]}}`)
	f.Add(strings.Repeat(`{"type":["array","array"],"items":`, 60) + "{}" + strings.Repeat("}", 60))
	f.Fuzz(func(t *testing.T, schema string) {
		if rule, err := JSON([]byte(schema)); err == nil {
			if text, whole := walk(rule, rand.New(rand.NewPCG(1, 2))); whole && !json.Valid([]byte(text)) {
				t.Errorf("%s allowed %q", schema, text)
			}
		}
	})
}

func TestFitsAgreesWithAdvance(t *testing.T) {
	rule, err := JSON([]byte(`{"type":"array","items":{"type":"integer"}}`))
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{"", "[", "[1", "1", "1]", "]", "]]", ", ", " 2", "x", "1x"}
	for _, before := range []string{"", "[", "[1", "[1]"} {
		state, _ := rule.Start().Advance(before)
		fits := state.Fits()
		for _, piece := range pieces {
			if _, want := state.Advance(piece); fits(piece) != want {
				t.Errorf("%q after %q fits: %v", piece, before, !want)
			}
		}
	}
}
