package sqltext

import (
	"slices"
	"strings"
)

// Where is what stands at the top level of a where clause, which decides
// whether "AND …" can be appended to it.
type Where struct {
	// Condition is the text after WHERE, without a comment that ends it.
	Condition string
	HasWhere  bool
	// StartsWithClause is set for text such as "ORDER BY id".
	StartsWithClause bool
	// HasJoin is set if a table is joined before any WHERE.
	HasJoin bool
	// LooseOr is an operator that binds less tightly than AND, if there is one.
	LooseOr string
	// Tail is the first keyword of a clause that follows the condition.
	Tail string
	// Semicolon and MoreStatements tell of a ; and of code after it.
	Semicolon, MoreStatements bool
	// EndsInLineComment is set if what is appended would be commented out.
	EndsInLineComment bool
	// Dangling is set if the condition is empty or ends in AND, OR or NOT.
	Dangling bool
}

var (
	clauseWords = wordSet("order group having limit offset fetch union intersect except minus for option window qualify connect start")
	joinWords   = wordSet("join inner left right full cross natural with as")
	// operandFollows are the words after which a name is expected, not a clause.
	operandFollows = wordSet("where and or not xor is in like ilike between case when then else from")
)

// ReadWhere examines a scanned where clause.
func (d *Dialect) ReadWhere(sql string, lexemes []Lexeme) Where {
	var where Where
	code := Code(lexemes)
	if len(code) == 0 {
		return where
	}
	final := lexemes[len(lexemes)-1]
	where.EndsInLineComment = final.Kind == LineComment && final.End() == len(sql)
	first := strings.ToLower(code[0].Text)
	where.StartsWithClause = clauseWords[first] || joinWords[first]

	last, cases := code[len(code)-1], 0
	for i, lexeme := range code {
		qualified := i > 0 && code[i-1].Is(".")
		switch {
		case lexeme.Is(";"):
			where.Semicolon, where.MoreStatements = true, !last.Is(";") || where.Semicolon
		case lexeme.Depth > 0 || qualified:
		case lexeme.Is("where") && !where.HasWhere:
			where.HasWhere, where.Condition = true, strings.TrimSpace(sql[lexeme.End():last.End()])
		case lexeme.Is("join") && !where.HasWhere:
			where.HasJoin = true
		case !where.HasWhere || where.Tail != "":
		case lexeme.Is("case"):
			cases++
		case lexeme.Is("end") && cases > 0:
			cases--
		case cases > 0:
		case lexeme.Is("or") || d == MySQL && lexeme.Is("xor"):
			where.LooseOr = strings.ToUpper(lexeme.Text)
		case d == MySQL && lexeme.Is("|") && strings.HasPrefix(sql[lexeme.Start:], "||"):
			where.LooseOr = "||"
		case lexeme.Kind == Word && clauseWords[strings.ToLower(lexeme.Text)] && endsOperand(code[i-1]):
			where.Tail = strings.ToUpper(lexeme.Text)
		}
	}
	where.Dangling = where.HasWhere && slices.ContainsFunc([]string{"where", "and", "or", "not"}, last.Is)
	return where
}

func endsOperand(lexeme Lexeme) bool {
	if lexeme.Kind == Symbol {
		return lexeme.Is(")") || lexeme.Is("]")
	}
	return lexeme.Kind != Word || !operandFollows[strings.ToLower(lexeme.Text)]
}
