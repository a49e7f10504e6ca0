package main

import (
	"os/exec"
	"slices"
	"strings"
	"unicode"
)

// A question is a line of a qa set.
type question struct {
	ID       string   `json:"id"`
	Question string   `json:"question"`
	Answers  []string `json:"-"`
	Support  []struct {
		Doc, Text string
		Page      int
	} `json:"-"`
}

// questions reads a qa set.
func (b *bench) questions(set string) ([]question, error) {
	lines, err := readLines[struct {
		ID, Question string
		Answers      []string
		Support      []struct {
			Doc, Text string
			Page      int
		}
	}](b.data(set, "questions.jsonl"))
	questions := make([]question, len(lines))
	for i, l := range lines {
		questions[i] = question(l)
	}
	return questions, err
}

// scorable leaves out the questions whose answer is missing, is yes or no, or is in the question already.
func scorable(questions []question) []question {
	return slices.DeleteFunc(slices.Clone(questions), func(q question) bool {
		return len(q.Answers) == 0 || q.Answers[0] == "yes" || q.Answers[0] == "no" || q.answeredBy(q.Question)
	})
}

// answeredBy matches whole words, without case, punctuation or articles.
func (q question) answeredBy(text string) bool {
	return slices.ContainsFunc(q.Answers, func(answer string) bool { return strings.Contains(normalised(text), normalised(answer)) })
}

func normalised(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(w string) bool { return w == "a" || w == "an" || w == "the" })
	return " " + strings.Join(words, " ") + " "
}

// firstWords cuts an answer after n words.
func firstWords(text string, n int) string {
	words := strings.Fields(text)
	return strings.Join(words[:min(n, len(words))], " ")
}

// share is the fraction of items that meet a condition.
func share[T any](items []T, meets func(T) bool) float64 {
	n := 0
	for _, item := range items {
		if meets(item) {
			n++
		}
	}
	return float64(n) / float64(len(items))
}

// runLines runs a command that prints JSON Lines.
func runLines[T any](cmd *exec.Cmd) ([]T, error) {
	out, err := output(cmd)
	if err != nil {
		return nil, err
	}
	return decodeLines[T](out)
}
