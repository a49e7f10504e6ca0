package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

var dialect = &syntax.FileOptions{TopLevelControl: true, GlobalReassign: true}

func portion(at files.Position, text string) (string, syntax.FilePortion) {
	return at.File, syntax.FilePortion{Content: []byte(text), FirstLine: int32(max(at.Line, 1)), FirstCol: 1}
}

// compile checks a script without running any of it.
func compile(code files.Code) (*starlark.Program, error) {
	name, source := portion(code.At, code.Source)
	file, err := dialect.Parse(name, source, 0)
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		if load, ok := statement.(*syntax.LoadStmt); ok {
			return nil, syntax.Error{Pos: load.Load, Msg: "load is not allowed; a script stands alone"}
		}
	}
	syntax.Walk(file, instrument)
	return starlark.FileProgram(file, builtins().Has)
}

// load runs a script's top level, and freezes its globals so that calls can run at once.
func (r *run) load(code files.Code) (starlark.StringDict, error) {
	program, err := compile(code)
	if err != nil {
		return nil, err
	}
	globals, err := program.Init(r.thread, builtins())
	globals.Freeze()
	return globals, err
}

// function turns an expression into a function of params.
func (r *run) function(code files.Code, env starlark.StringDict, params string) (starlark.Value, error) {
	// Parsed alone first, so that an error in it is reported on its own line.
	name, source := portion(code.At, strings.TrimSpace(code.Source))
	_, err := dialect.ParseExpr(name, source, 0)
	_, source = portion(code.At, "lambda "+params+": ("+code.Source+"\n)")
	lambda, wrappedErr := dialect.ParseExpr(name, source, 0)
	if wrappedErr != nil {
		return nil, errors.Join(err, wrappedErr)
	}
	syntax.Walk(lambda, instrument)
	return starlark.EvalExprOptions(dialect, r.thread, lambda, env)
}

// instrument routes some constructs through built-ins that no script can name.
// The interpreter offers no other way into an operator, and counts no steps inside one.
func instrument(node syntax.Node) bool {
	wrap := func(builtin string, operand *syntax.Expr) {
		start, end := (*operand).Span()
		*operand = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: start, Name: builtin}, Lparen: start, Args: []syntax.Expr{*operand}, Rparen: end}
	}
	loop := func(over syntax.Expr) {
		if call, ok := over.(*syntax.CallExpr); ok {
			wrap("$loop", &call.Fn)
		}
	}
	addend := func(operand *syntax.Expr) {
		if _, literal := (*operand).(*syntax.Literal); !literal {
			wrap("$addend", operand)
		}
	}
	switch n := node.(type) {
	case *syntax.BinaryExpr:
		switch n.Op {
		case syntax.IN, syntax.NOT_IN:
			wrap("$in", &n.Y)
		case syntax.STAR:
			wrap("$times", &n.Y)
		case syntax.PLUS:
			addend(&n.Y)
		case syntax.PERCENT:
			wrap("$text", &n.X)
		}
	case *syntax.DotExpr:
		if methods[n.Name.Name] != nil {
			wrap("$text", &n.X)
		}
	case *syntax.AssignStmt:
		switch n.Op {
		case syntax.STAR_EQ:
			wrap("$times", &n.RHS)
		case syntax.PLUS_EQ:
			addend(&n.RHS)
		case syntax.PERCENT_EQ:
			wrap("$printed", &n.RHS)
		}
	case *syntax.CallExpr:
		if method, ok := n.Fn.(*syntax.DotExpr); ok && method.Name.Name == "extend" && len(n.Args) == 1 && isPositional(n.Args[0]) {
			addend(&n.Args[0])
		}
	case *syntax.ForStmt:
		loop(n.X)
	case *syntax.ForClause:
		loop(n.X)
	}
	return true
}

func isPositional(arg syntax.Expr) bool {
	_, starred := arg.(*syntax.UnaryExpr)
	pair, ok := arg.(*syntax.BinaryExpr)
	return !starred && (!ok || pair.Op != syntax.EQ)
}

var instruments = map[string]builtin{
	"$in": func(c *call) (any, error) {
		if dict, ok := c.args[0].(*starlark.Dict); ok && slices.Contains(c.searchable, dict) {
			return searchedDict{dict}, nil
		}
		return c.args[0], nil
	},
	"$times":   func(c *call) (any, error) { return factor{c.args[0]}, nil },
	"$text":    func(c *call) (any, error) { return measuring(c.args[0]), nil },
	"$printed": unlessLarge(printedBytes),
	// A value that is added to itself in a loop outgrows any computer within a few samples.
	"$addend": unlessLarge(func(v starlark.Value) float64 { return productBytes(v, starlark.MakeInt(1)) }),
	"getattr": func(c *call) (any, error) {
		if len(c.args) > 0 {
			c.args = slices.Concat(starlark.Tuple{measuring(c.args[0])}, c.args[1:])
		}
		return starlark.Universe["getattr"].(*starlark.Builtin).CallInternal(c.thread, c.args, c.kwargs)
	},
	// A loop counts its steps, so it may run over any range. Anything else would build or scan the range in one step.
	"$loop": func(c *call) (any, error) {
		if fn, ok := c.args[0].(*starlark.Builtin); ok && fn.Name() == "range" {
			return starlark.Universe["range"], nil
		}
		return c.args[0], nil
	},
	"range": func(c *call) (any, error) {
		span, err := starlark.Call(c.thread, starlark.Universe["range"], c.args, c.kwargs)
		if err == nil && starlark.Len(span) > maxSteps {
			err = fmt.Errorf("only a loop can take a range of over %d", maxSteps)
		}
		return span, err
	},
}

// A searchedDict is `args` on the right of `in`: it holds its keys, and any text in its JSON.
type searchedDict struct{ *starlark.Dict }

func (d searchedDict) Has(x starlark.Value) (bool, error) {
	text, isText := x.(starlark.String)
	if _, found, _ := d.Get(x); found || !isText {
		return found, nil
	}
	whole, err := encode(d.Dict)
	escaped, _ := encode(text)
	return strings.Contains(whole, string(text)) || strings.Contains(whole, escaped[1:len(escaped)-1]), err
}
