package function

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// bindFormatNumber stands in for a FORMAT that goes through a DOUBLE and a BIGINT.
func bindFormatNumber(s *signature) (sql.Type, evaluator) {
	const longestNumber = 512
	isFloat := s.numberClass(0) == approximate
	return s.textType(longestNumber), func(a *operands) Value {
		style, places := a.numberStyle(2), max(min(a.integer(1), types.DecimalTypeMaxScale), 0)
		if isFloat {
			d, err := new(apd.Decimal).SetFloat64(roundFloat(a.float(0), places, math.RoundToEven))
			if !a.check(err) {
				return nil
			}
			return style.write(rescale(d, places, apd.RoundHalfUp).Text('f'))
		}
		return style.write(rescale(a.decimal(0), places, apd.RoundHalfUp).Text('f'))
	}
}

// numberStyle is how some locales write a number.
type numberStyle struct {
	separator, point string
	group            int // digits, after the first three
	locales          string
}

var numberStyles = []numberStyle{
	{",", ".", 3, `en_US ar_AE ar_BH ar_DZ ar_EG ar_IN ar_IQ ar_JO ar_KW ar_LB ar_LY ar_MA ar_OM ar_QA ar_SD ar_SY ar_TN ar_YE en_AU en_CA en_GB en_NZ en_PH
		en_ZA en_ZW es_DO es_GT es_HN es_MX es_NI es_PA es_PE es_PR es_SV es_US gu_IN he_IL hi_IN ja_JP ko_KR ms_MY th_TH ur_PK zh_CN zh_HK zh_TW`},
	{",", ".", 2, "en_IN ta_IN te_IN"},
	{"'", ".", 3, "de_CH"},
	{"'", ",", 3, "it_CH rm_CH"},
	{".", ",", 3, `be_BY da_DK de_BE de_DE de_LU es_AR es_BO es_CL es_CO es_EC es_ES es_PY es_UY es_VE fo_FO hu_HU id_ID is_IS lt_LT mn_MN nb_NO no_NO ro_RO
		ru_UA sq_AL tr_TR uk_UA vi_VN`},
	{" ", ",", 3, "bg_BG cs_CZ es_CR et_EE fi_FI lv_LV mk_MK ru_RU sk_SK sv_FI sv_SE"},
	{"", ",", 3, "ca_ES de_AT el_GR eu_ES fr_BE fr_CA fr_CH fr_FR fr_LU gl_ES hr_HR it_IT nl_BE nl_NL pl_PL pt_BR pt_PT sl_SI"},
	{"", ".", 3, "ar_SA sr_RS sr_YU"},
}

// numberStyle reads a locale, which may be left out.
func (a *operands) numberStyle(i int) numberStyle {
	const unknownLocale sqlerr.Code = 1649
	if i >= a.count() {
		return numberStyles[0]
	}
	name := a.asText(i, a.optional(i))
	for _, style := range numberStyles {
		for locale := range strings.FieldsSeq(style.locales) {
			if strings.EqualFold(locale, name) {
				return style
			}
		}
	}
	a.warn(unknownLocale, "Unknown locale: '%.64s'", name)
	return numberStyles[0]
}

func (s numberStyle) write(number string) string {
	start := int(truth(strings.HasPrefix(number, "-")))
	number = strings.Replace(number, ".", s.point, 1)
	for at := start + digitRun(number[start:]) - 3; at > start; at -= s.group {
		number = number[:at] + s.separator + number[at:]
	}
	return number
}
