package evidence

import (
	"slices"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// negation compares a claim with the sentence of the evidence that it is closest to.
func (src source) negation(claim []text.Word) []string {
	stems := text.Set{}
	for _, w := range claim {
		stems[w.Stem] = stems[w.Stem] || !w.Function
	}
	var closest []text.Word
	most := 0
	for _, sentence := range src.sentences {
		shared := 0
		for _, w := range sentence {
			if stems[w.Stem] {
				shared++
			}
		}
		if shared > most {
			closest, most = sentence, shared
		}
	}
	ours, theirs := negated(claim), negated(closest)
	among := func(scopes [][]string) func(string) bool {
		return func(stem string) bool { return slices.Contains(slices.Concat(scopes...), stem) }
	}
	for _, scope := range ours {
		stated := slices.ContainsFunc(src.sentences, func(s []text.Word) bool { return slices.ContainsFunc(scope, among(negated(s))) })
		affirmed := slices.ContainsFunc(closest, func(w text.Word) bool { return w.Stem == scope[0] })
		if !stated && (len(theirs) == 0 || affirmed) {
			return []string{"it adds a negation"}
		}
	}
	for _, scope := range theirs {
		if (stems[scope[0]] || stems.Share(scope) >= 0.5) && !slices.ContainsFunc(scope, among(ours)) {
			return []string{"it drops a negation"}
		}
	}
	return nil
}

// spreadNegation finds a name that a claim's negation has taken over from a sentence that has none.
func (src source) spreadNegation(claim string, words []text.Word) []string {
	negating := false
	for i, w := range words {
		if negating = w.Negation || negating && !w.Clause; !negating || !text.IsName(words, i) && !w.Number {
			continue
		}
		affirmed, denied := false, false
		for _, sentence := range src.sentences {
			if slices.ContainsFunc(sentence, sameStem(w)) {
				affirmed, denied = true, denied || len(negated(sentence)) > 0
			}
		}
		if affirmed && !denied {
			return []string{"it adds a negation to " + w.In(claim)}
		}
	}
	return nil
}

// negated gives what each negation governs: the next few content words of its clause or, if it ends the clause, the few before it.
func negated(words []text.Word) (scopes [][]string) {
	const reach = 4
	for i, w := range words {
		rest := words[i+1:]
		if !w.Negation || len(rest) > 0 && rest[0].Negation {
			continue
		}
		var scope []string
		for j := 0; j < len(rest) && !rest[j].Clause && len(scope) < reach; j++ {
			if !rest[j].Function && !rest[j].Negation {
				scope = append(scope, rest[j].Stem)
			}
		}
		for j, ends := i-1, len(scope) == 0; ends && j >= 0 && len(scope) < reach; j-- {
			if !words[j].Function && !words[j].Negation {
				scope = append(scope, words[j].Stem)
			}
		}
		if len(scope) > 0 {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
