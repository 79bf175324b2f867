package cell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Mark is what stands before a number's fraction. The other mark may group its thousands.
type Mark int

// The decimal marks.
const (
	Point Mark = iota
	Comma
)

func (m Mark) String() string { return [...]string{"point", "comma"}[m] }

// Number is an exact decimal number.
type Number struct {
	Negative   bool
	Whole      string // digits, with no zero in front
	Fraction   string // digits, with the zeros written at the end
	Unit       string // a currency or the like, written beside it
	Scientific bool   // it was written with an exponent
	Code       bool   // it was written as only a code would be: 007, +4930123456
}

var (
	currencies = []string{"$", "€", "£", "¥", "₹", "R$"}
	unitWords  = strings.Fields("EUR USD GBP CHF CAD AUD JPY SEK NOK DKK PLN CZK kr zł Kč Wh kWh MWh kW MW m³")
	suffixes   = slices.Concat([]string{"%", "°C", "°F"}, currencies, unitWords)
	groupings  = [...][]string{Point: {",", " ", "\u00a0", "\u202f", "'", "’"}, Comma: {".", " ", "\u00a0", "\u202f", "'", "’"}}
)

// ParseNumber reads spellings such as -1,234.5, 1 234,5 €, ($12.00), 12.00- and 1.5e-3.
func ParseNumber(text string, mark Mark) (n Number, ok bool) {
	const shortestPhoneNumber = 8
	sign, rest := "", text
	if text != "" && !isDigit(text[0]) {
		if sign, n.Unit, rest = cutSign(text); n.Unit != "" && sign == "-" && rest == "" && text[0] != '-' {
			return n, true // "$ -" is zero in Excel's format for accounts
		}
	}
	whole, rest := cutWhole(rest, mark)
	if rest != "" && rest[0] == ".,"[mark] {
		n.Fraction, rest = cutDigits(rest[1:])
	}
	if whole == "" && n.Fraction == "" {
		return n, false
	}
	n.Negative = sign != "" && sign != "+"
	n.Code = n.Fraction == "" && (sign == "" && len(whole) > 1 && whole[0] == '0' || sign == "+" && len(whole) >= shortestPhoneNumber)
	n.Whole = strings.TrimLeft(whole, "0")
	if rest == "" {
		return n, true
	}
	return n.withSuffix(rest, sign != "")
}

// withSuffix reads what follows the digits: a sign, an exponent or a unit.
func (n Number) withSuffix(rest string, signed bool) (_ Number, ok bool) {
	if rest == "-" && !signed && n.Fraction != "" { // without a fraction, it may be an open range
		n.Negative = true
		return n, true
	}
	if (rest[0] == 'e' || rest[0] == 'E') && rest != "EUR" {
		exponent, err := strconv.Atoi(rest[1:])
		if n.Scientific = true; err != nil || exponent < -400 || exponent > 400 { // beyond any float
			return n, false
		}
		return n.Shift(exponent), true
	}
	ok = n.Unit == "" && slices.Contains(suffixes, skipSpaces(rest))
	n.Unit = skipSpaces(rest)
	return n, ok
}

// cutSign removes a sign and a currency, in either order. Accountants' parentheses are a sign.
func cutSign(text string) (sign, currency, rest string) {
	sign, rest = cutBareSign(text)
	if code, after := cutLetters(rest); skipSpaces(after) != after && slices.Contains(unitWords, code) { // CHF001 is a name
		currency, rest = code, after
	} else {
		currency, rest = cutAnyPrefix(rest, currencies...)
	}
	if currency != "" {
		if rest = skipSpaces(rest); sign == "" {
			sign, rest = cutBareSign(rest)
		}
	}
	return sign, currency, rest
}

func cutBareSign(text string) (sign, rest string) {
	if len(text) > len("()") && text[0] == '(' && text[len(text)-1] == ')' {
		return "-", text[1 : len(text)-1]
	}
	return cutAnyPrefix(text, "-", "+", "−")
}

// cutWhole reads the digits before the decimal mark, in groups of three or in India's of two and three.
func cutWhole(text string, mark Mark) (digits, rest string) {
	digits, rest = cutDigits(text)
	if rest == "" || digits == "" || len(digits) > 3 || digits[0] == '0' {
		return digits, rest
	}
	separator, _ := cutAnyPrefix(rest, groupings[mark]...)
	for pending, after := "", rest; separator != "" && strings.HasPrefix(after, separator); {
		var group string
		switch group, after = cutDigits(after[len(separator):]); {
		case len(group) == 3:
			digits, rest, pending = digits+pending+group, after, ""
		case len(group) == 2 && separator == "," && len(digits) <= 2:
			pending += group
		default:
			return digits, rest
		}
	}
	return digits, rest
}

// Shift returns n times ten to a power.
func (n Number) Shift(power int) Number {
	digits, point := n.Whole+n.Fraction, len(n.Whole)+power
	digits = strings.Repeat("0", max(0, -point)) + digits + strings.Repeat("0", max(0, point-len(digits)))
	point = max(0, point)
	n.Whole, n.Fraction = strings.TrimLeft(digits[:point], "0"), digits[point:]
	return n
}

// Places returns how many digits of the fraction matter.
func (n Number) Places() int { return len(strings.TrimRight(n.Fraction, "0")) }

// String spells n as SQL does.
func (n Number) String() string {
	text := cmp.Or(n.Whole, "0")
	if places := n.Places(); places > 0 {
		text += "." + n.Fraction[:places]
	}
	if n.Negative && text != "0" {
		return "-" + text
	}
	return text
}

// FitsFloat reports whether a float of 32 or 64 bits gives back every digit of n.
func (n Number) FitsFloat(bits int) bool {
	const alwaysKept = 15
	if bits == 64 && len(n.Whole)+len(n.Fraction) <= alwaysKept {
		return true
	}
	digits := strings.Trim(n.Whole+n.Fraction, "0")
	x, err := strconv.ParseFloat(n.String(), bits)
	if err != nil || digits == "" {
		return err == nil
	}
	printed, _, _ := strings.Cut(strconv.FormatFloat(max(x, -x), 'e', len(digits)-1, bits), "e")
	return strings.Replace(printed, ".", "", 1) == digits
}
