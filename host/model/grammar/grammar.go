// Package grammar says, byte by byte, what a reply may go on with.
//
// It runs in Go, not in llama.cpp, because the decode loop needs to know what text is forced, to read it in one batch.
package grammar

// A Rule matches a set of texts.
type Rule struct {
	kind     kind
	text     string
	parts    []*Rule
	min, max int
}

type kind int

const (
	literal kind = iota
	class        // one byte in the ranges that text lists in pairs
	through
	sequence
	choice
	repeat
)

// Unbounded is Repeat's max when there is none.
const Unbounded = -1

// Text matches exactly s.
func Text(s string) *Rule { return &Rule{kind: literal, text: s} }

// Through matches anything up to and including end, whose first byte must not occur in it again.
func Through(end string) *Rule { return &Rule{kind: through, text: end} }

// Sequence matches its parts in order.
func Sequence(parts ...*Rule) *Rule { return &Rule{kind: sequence, parts: parts} }

// Choice matches any one of its parts.
func Choice(parts ...*Rule) *Rule { return &Rule{kind: choice, parts: parts} }

// Repeat matches part from min to max times. Part must not match the empty text.
func Repeat(part *Rule, min, max int) *Rule {
	return &Rule{kind: repeat, parts: []*Rule{part}, min: min, max: max}
}

// Optional matches part or nothing.
func Optional(part *Rule) *Rule { return Repeat(part, 0, 1) }

// OneOf matches exactly one of texts.
func OneOf(texts ...string) *Rule {
	rule := Choice()
	for _, s := range texts {
		rule.parts = append(rule.parts, Text(s))
	}
	return rule
}

func byteIn(ranges string) *Rule { return &Rule{kind: class, text: ranges} }

// A State is how far a match has come. It is a value: advancing it leaves the original alone.
type State struct {
	stacks []*frame // each waits for a byte
	whole  bool
}

// A frame is a place in a rule, and where to go on when that rule is done.
type frame struct {
	rule *Rule
	at   int
	then *frame
}

// maxStacks bounds the work on an ambiguous rule. Dropping a stack only narrows what is allowed.
const maxStacks = 1 << 14

// Start is the state before any text.
func (r *Rule) Start() State {
	var s State
	s.enter(&frame{rule: r})
	return s
}

// Whole reports whether the text so far is a complete match.
func (s State) Whole() bool { return s.whole }

// Finished reports whether nothing can follow.
func (s State) Finished() bool { return len(s.stacks) == 0 }

// Advance reads text, and reports whether it can still lead to a match.
func (s State) Advance(text string) (State, bool) {
	for i := range len(text) {
		var next State
		for _, f := range s.stacks {
			if at, ok := f.step(text[i]); ok {
				next.enter(&frame{f.rule, at, f.then})
			}
		}
		if s = next; s.Finished() && !s.whole {
			return s, false
		}
	}
	return s, true
}

// Fits tells which texts can come next. It takes each first byte once, which is most of the work of trying a whole vocabulary.
func (s State) Fits() func(text string) bool {
	var after [256]*State
	return func(text string) bool {
		if text == "" {
			return true
		}
		if after[text[0]] == nil {
			next, _ := s.Advance(text[:1])
			after[text[0]] = &next
		}
		next := after[text[0]]
		_, fits := next.Advance(text[1:])
		return fits && (next.whole || !next.Finished())
	}
}

// Forced is the text that must come next, if any.
func (s State) Forced() string {
	const longest = 1024 // a schema can require itself for ever
	var forced []byte
	for !s.whole && !s.Finished() && len(forced) < longest {
		first := s.stacks[0]
		for _, f := range s.stacks {
			if f.rule.kind != literal || f.rule.text[f.at] != first.rule.text[first.at] {
				return string(forced)
			}
		}
		forced = append(forced, first.rule.text[first.at])
		s, _ = s.Advance(string(forced[len(forced)-1:]))
	}
	return string(forced)
}

func (f *frame) step(b byte) (at int, ok bool) {
	text := f.rule.text
	switch {
	case f.rule.kind == class:
		for i := 0; i < len(text); i += 2 {
			if text[i] <= b && b <= text[i+1] {
				return len(text), true
			}
		}
		return 0, false
	case text[f.at] == b:
		return f.at + 1, true
	case text[0] == b:
		return 1, f.rule.kind == through
	}
	return 0, f.rule.kind == through
}

// enter follows f to every place that waits for a byte.
func (s *State) enter(f *frame) {
	if f == nil {
		s.whole = true
		return
	}
	if len(s.stacks) >= maxStacks {
		return
	}
	switch r := f.rule; {
	case r.kind == choice:
		for _, part := range r.parts {
			s.enter(&frame{rule: part, then: f.then})
		}
	case r.kind == repeat:
		if f.at >= r.min {
			s.enter(f.then)
		}
		if f.at != r.max {
			s.enter(&frame{rule: r.parts[0], then: &frame{r, f.at + 1, f.then}})
		}
	case r.kind == sequence && f.at < len(r.parts):
		s.enter(&frame{rule: r.parts[f.at], then: &frame{r, f.at + 1, f.then}})
	case f.at < len(r.text):
		s.stacks = append(s.stacks, f)
	default:
		s.enter(f.then)
	}
}
