package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
)

// factored takes out of each OR what all its branches have, such as the key of a join.
func (p *planner) factored(conditions []sql.Expression) (all []sql.Expression) {
	const widest = 64 // terms of a branch, each of which is compared with each
	for _, condition := range conditions {
		branches := function.TermsOf(condition, true)
		common := slices.Clone(function.TermsOf(branches[0], false))
		for i := 1; i < len(branches) && len(common) > 0 && len(common) <= widest; i++ {
			common = slices.DeleteFunc(common, func(term sql.Expression) bool { return !hasTerm(function.TermsOf(branches[i], false), term) })
		}
		if len(branches) == 1 || len(common) == 0 || len(common) > widest || !p.may(FactorOr) || IsVolatile(condition) {
			all = append(all, condition)
			continue
		}
		all = append(all, common...)
		if rest := eachBranch(condition, func(term sql.Expression) bool { return !hasTerm(common, term) }); rest != nil {
			all = append(all, rest)
		}
	}
	return all
}

func hasTerm(terms []sql.Expression, wanted sql.Expression) bool {
	return slices.ContainsFunc(terms, func(term sql.Expression) bool { return Equal(term, wanted) })
}

// eachBranch returns an OR with only some of the terms of each branch, or nil if a branch has none of those.
func eachBranch(or sql.Expression, keeps func(sql.Expression) bool) sql.Expression {
	var branches []sql.Expression
	for _, branch := range function.TermsOf(or, true) {
		kept, _ := split(function.TermsOf(branch, false), keeps)
		if len(kept) == 0 {
			return nil
		}
		branches = append(branches, function.And(kept...))
	}
	return function.Or(branches...)
}

// impliedFor returns what the ORs among the conditions of a join say of one side, which is without some columns.
func (p *planner) impliedFor(conditions []sql.Expression, without ColumnSet) (implied []sql.Expression) {
	for _, condition := range conditions {
		if len(function.TermsOf(condition, true)) == 1 || !p.may(FactorOr) || HasSubquery(condition) || IsVolatile(condition) {
			continue
		}
		if weaker := eachBranch(condition, func(term sql.Expression) bool { return !Reads(term).Intersects(without) }); weaker != nil {
			implied = append(implied, weaker)
		}
	}
	return implied
}
