package importer

import (
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

// settle decides how a field is read for its column.
func (j *job) settle(f *field) (err error) {
	c := f.column
	holdsDates := f.mostly(f.dates.failed) || f.dates.failed.count < f.asNumbers().failed.count
	switch {
	case c.kind == text:
		f.nullWords = f.placeholdersAreNull(j.table.exists)
	case c.kind == clock || f.values == 0:
	case holdsDates && c.kind.isTime():
		f.order, err = j.settleOrder(f)
	case holdsDates && f.dates.doubtful == 0:
		if f.epoch = j.Epoch; !f.epoch.IsUnix() {
			return f.errorAt(0, "it holds dates, and the table's column is %s: to store them as Unix time, give --epoch=s, ms, us or ns", c.sqlType)
		}
		f.order, err = j.settleOrder(f)
	default:
		if f.mark, err = j.settleMark(f); err == nil && c.kind.isTime() {
			f.epoch, err = j.settleEpoch(f)
		}
		if mixed := f.numbers[f.mark].mixedUnits; mixed.count > 0 {
			return f.errorAt(mixed.line, "%q is in another unit than the values before it, which are in %s", mixed.text, f.numbers[f.mark].unit)
		}
	}
	return err
}

// placeholdersAreNull reports whether a bare NA in a column of text is no value, rather than Namibia.
// It is so where the file quotes all its text but that, or where a new column would hold nothing else.
func (f *field) placeholdersAreNull(exists bool) bool {
	return f.quotedValues == f.values && (f.values > 0 || !exists) && f.quotedPlaceholders < f.placeholders.count
}

// witnesses returns the fields that are likely to be written as f is: first those of its file, then those of its column.
func (j *job) witnesses(f *field) [2][]*field {
	return [2][]*field{f.source.fields, j.fieldsFor(f.column)}
}

// provenMark returns the one mark under which a field's cells are numbers, if there is only one.
func (f *field) provenMark() (cell.Mark, bool) {
	isText := f.column != nil && f.column.kind == text
	return f.likelierMark(), !isText && f.mostly(f.asNumbers().failed) && f.numbers[cell.Point].failed.count != f.numbers[cell.Comma].failed.count
}

func (j *job) settleMark(f *field) (cell.Mark, error) {
	if j.Decimal != nil {
		return *j.Decimal, nil
	}
	if mark, proven := f.provenMark(); proven || f.twoNumbers.count == 0 {
		return mark, nil
	}
	hasComma, separator := strings.Contains(f.twoNumbers.text, ","), f.source.Separator
	proofs := j.provenMarks(f)
	usual := !slices.ContainsFunc(f.source.fields, func(other *field) bool { return other.dates.separator == '.' }) && separator != ';'
	switch {
	case len(proofs) == 1 && (hasComma || proofs[0] == cell.Point || separator != ','):
		return proofs[0], nil
	case len(proofs) > 0:
	case !hasComma && (usual || separator == ','):
		return cell.Point, nil
	case hasComma && separator == ';' && f.twoNumbers.count == f.values: // the semicolon is there to leave the comma free
		return cell.Comma, nil
	}
	withPoint, _ := cell.ParseNumber(f.twoNumbers.text, cell.Point) // it is both
	withComma, _ := cell.ParseNumber(f.twoNumbers.text, cell.Comma)
	return 0, f.errorAt(f.twoNumbers.line, "%q is ambiguous: give --decimal=point to read it as %s, or --decimal=comma for %s", f.twoNumbers.text, withPoint, withComma)
}

// provenMarks returns the marks that the nearest witnesses of f are sure to have.
func (j *job) provenMarks(f *field) (marks []cell.Mark) {
	for _, fields := range j.witnesses(f) {
		for _, other := range fields {
			if mark, proven := other.provenMark(); proven && !slices.Contains(marks, mark) {
				marks = append(marks, mark)
			}
		}
		if marks != nil {
			break
		}
	}
	return marks
}

// possibleOrders returns the orders that the most dates exist in, less those that nobody writes so.
func (p *dateProfile) possibleOrders() []cell.Order {
	fewest := min(p.orders[0].failed.count, p.orders[1].failed.count, p.orders[2].failed.count)
	orders := slices.DeleteFunc(slices.Clone(cell.Orders[:]), func(o cell.Order) bool { return p.orders[o].failed.count > fewest })
	if p.separator == '.' && orders[0] == cell.DayFirst {
		return orders[:1]
	}
	// Taking days for years scatters a few weeks over decades.
	length := func(o cell.Order) float64 { return p.orders[o].days.most - p.orders[o].days.least }
	if last := len(orders) - 1; last > 0 && orders[last] == cell.YearFirst && length(cell.YearFirst) > 10*length(orders[0]) {
		return orders[:last]
	}
	return orders
}

func (j *job) settleOrder(f *field) (cell.Order, error) {
	if j.DateOrder != nil {
		return *j.DateOrder, nil
	}
	orders := f.dates.possibleOrders()
	var open tally
	for _, other := range orders[1:] {
		if open.count == 0 {
			open = f.dates.between(orders[0], other)
		}
	}
	if open.count == 0 {
		return orders[0], nil
	}
	for _, fields := range j.witnesses(f) {
		if proofs := provenOrders(f, fields); len(proofs) == 1 && slices.Contains(orders, proofs[0]) {
			return proofs[0], nil
		}
	}
	if a, b := f.dates.orders[orders[0]].failed, f.dates.orders[orders[1]].failed; a.count > 0 && a.line != b.line {
		return 0, f.errorAt(a.line, "%q cannot have its day and month in the same order as %q on line %d: mend the file", a.text, b.text, b.line)
	}
	var choices []string
	written, _ := cell.ParseDate(open.text) // it has been parsed before
	for _, order := range orders {
		day, _ := written.Day(order)
		choices = append(choices, "--date-order="+order.String()+" for "+day.Format("2 January 2006"))
	}
	return 0, f.errorAt(open.line, "%q is ambiguous, and no other date settles it: give %s", open.text, strings.Join(choices, ", or "))
}

// provenOrders returns the orders of the fields that write dates as f does, and can have only one.
func provenOrders(f *field, fields []*field) (orders []cell.Order) {
	for _, other := range fields {
		possible := other.dates.possibleOrders()
		if other.dates.separator == f.dates.separator && other.mostly(other.dates.failed) && len(possible) == 1 && !slices.Contains(orders, possible[0]) {
			orders = append(orders, possible[0])
		}
	}
	return orders
}

func (j *job) settleEpoch(f *field) (cell.Epoch, error) {
	n := f.numbers[f.mark]
	unix := cell.GuessEpoch(n.least, n.most, 1974, 2200)
	switch {
	case j.Epoch != "":
		return j.Epoch, nil
	case !n.started: // no cell is a date or a number, and the first will say so
		return "", nil
	case n.packed == f.values-n.failed.count:
		return cell.Packed, nil
	case unix != "" && 2*n.packed <= f.values:
		return unix, nil
	}
	return "", f.errorAt(0, "its numbers, from %.0f to %.0f, could be several times: say what they count with --epoch=s, ms, us, ns, excel or packed", n.least, n.most)
}
