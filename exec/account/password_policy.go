package account

import (
	"cmp"
	"sync"
	"unicode"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// passwordRules count in a password what each variable asks for so many of.
var passwordRules = map[string]func(password string) int{
	"validate_password.length":           utf8.RuneCountInString,
	"validate_password.mixed_case_count": func(p string) int { return min(countRunes(p, unicode.IsUpper), countRunes(p, unicode.IsLower)) },
	"validate_password.number_count":     func(p string) int { return countRunes(p, unicode.IsDigit) },
	"validate_password.special_char_count": func(p string) int {
		return countRunes(p, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	},
}

// IsPasswordRule reports whether a variable is one of a PasswordPolicy.
func IsPasswordRule(variable string) bool { return passwordRules[variable] != nil }

func countRunes(text string, counts func(rune) bool) (n int) {
	for _, r := range text {
		if counts(r) {
			n++
		}
	}
	return n
}

// PasswordPolicy has the rules that somebody has set. MySQL too has none until it is asked to.
type PasswordPolicy struct {
	mu    sync.Mutex
	least map[string]int64
}

// Set ignores a variable that is no rule.
func (p *PasswordPolicy) Set(variable string, least int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.least == nil {
		p.least = map[string]int64{}
	}
	if passwordRules[variable] != nil {
		p.least[variable] = least
	}
}

// Check refuses a statement that gives an account too weak a password.
func (p *PasswordPolicy) Check(stmt ast.Statement) error {
	const weakPassword sqlerr.Code = 1819
	var given []*ast.Authentication
	switch stmt := stmt.(type) {
	case *ast.CreateUser:
		for _, user := range stmt.Users {
			given = append(given, cmp.Or(user.Auth1, &ast.Authentication{}))
		}
	case *ast.DDL:
		if stmt.Authentication != nil {
			given = append(given, stmt.Authentication)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, auth := range given {
		for variable, least := range p.least {
			if auth.Identity == "" && int64(passwordRules[variable](auth.Password)) < least { // a hash cannot be judged
				return sqlerr.New(weakPassword, "Your password does not satisfy the current policy requirements: %s is %d", variable, least)
			}
		}
	}
	return nil
}
