package importer_test

import (
	"testing"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

func TestLayouts(t *testing.T) {
	const two = "2024-01-13 10:00:00 | 1.5; 2024-01-13 11:00:00 | 2.0"
	runExamples(t, map[string]example{
		"German Excel":     {file: "sep=;\r\nZeit;Z\xe4hlerstand;;\r\n13.01.2024 10:00;1,5;;\r\n;;;\r\n13.01.2024 11:00;2;;\r\n", rows: two, columns: "Zeit datetime*, Zählerstand decimal(18,1)"},
		"old Mac":          {file: "ts,v\r1/13/24 10:00 AM,1.5\r1/13/24 11:00 AM,2\r\x1a", rows: two},
		"meter":            {file: "Lastgang;;\nZähler;123;\nVon;01.01.2024;\n\nDatum;Uhrzeit;Wert\n;;[kWh]\n13.01.2024;10:00;1,5\n13.01.2024;11:00;2\nSumme;;3,5\n", rows: two, columns: "ts datetime*, Wert decimal(18,1)", says: "header on line 5, units on line 6, skipped 1 line"},
		"two-cell titles":  {file: "Name,Ann\nAccount,12\nWhen,kWh\n2024-01-13 10:00,1.5\n2024-01-13 11:00,2\n", rows: two, columns: "When datetime*, kWh decimal(18,1)"},
		"quote in a title": {file: "\"Big\" report, January\nts;v\n2024-01-13 10:00;1,5\n2024-01-13 11:00;2\n", rows: two},
		"logger":           {file: "\"TOA5\",\"CR1000\",\"1\"\n\"TIMESTAMP\",\"Air\"\n\"TS\",\"Deg C\"\n\"\",\"Avg\"\n\"2024-01-13 10:00:00\",1.5\n\"2024-01-13 11:00:00\",2\n", rows: two, columns: "TIMESTAMP datetime*, Air decimal(18,1)"},
		"comments":         {file: "# made today\n# ts,v\n2024-01-13 10:00,1.5\n# restart\n2024-01-13 11:00,2\n", rows: two, columns: "ts datetime*, v decimal(18,1)"},
		"joined files":     {file: "\ufeffts,v\n2024-01-13 10:00,1.5\n\ufeffts,v\n2024-01-13 11:00,2", rows: two},
		"psql":             {file: "   ts    |  v\n---------+----\n 2024-01-13 10:00:00 | 1.5\n 2024-01-13 11:00:00 |   2\n(2 rows)\n\n", rows: two},
		"blanks":           {file: "date  time   v\n2024-01-13 10:00   1.5\n2024-01-13 11:00  2\n", rows: two},
		"no header":        {file: "13.01.2024 10:00;1,5\n13.01.2024 11:00;2\n", rows: two, columns: "ts datetime*, column_2 decimal(18,1)"},
		"write.csv":        {file: "\"\",\"ts\",\"v\"\n\"1\",2024-01-13 10:00:00,1.5\n\"2\",2024-01-13 11:00:00,2\n", rows: two, says: `ignored columns: "column_1"`},
		"write.table":      {file: "\"ts\" \"v\"\n\"1\" \"2024-01-13 10:00:00\" 1.5\n\"2\" \"2024-01-13 11:00:00\" 2\n", rows: two},
		"pandas series":    {file: ",0\n2024-01-13 10:00:00,1.5\n2024-01-13 11:00:00,2.0\n", rows: two, columns: "ts datetime*, 0 decimal(18,1)"},
		"other order":      {file: "ts,v\n2024-01-13 10:00,1.5\fV;TS\n2;13.01.2024 11:00", rows: two},
		"InfluxDB": {
			file: "#group,false,false,true,false,false,true\n#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string\n#default,_result,,,,,\n" +
				",result,table,_start,_time,_value,_field\n,,0,2024-01-01T00:00:00Z,2024-01-13T10:00:00Z,1.5,a\n,,1,2024-01-01T00:00:00Z,2024-01-13T10:00:00Z,2,b\n",
			rows:    "NULL | 0 | 2024-01-01 00:00:00 | 2024-01-13 10:00:00 | 1.5 | a; NULL | 1 | 2024-01-01 00:00:00 | 2024-01-13 10:00:00 | 2.0 | b",
			columns: "result varchar(255), table bigint, _start timestamp, _time timestamp*, _value decimal(18,1), _field varchar(255)*",
		},
		"footer":             {file: "ts,v\n2024-01-13 10:00,1.5\n2024-01-13 11:00,2\n\nSource: the meter,\n", rows: two, says: "from line 5"},
		"a date as title":    {file: "2024-01-31;Export\nts;v\n2024-01-13 10:00;1,5\n2024-01-13 11:00;2\n", rows: two},
		"pandas levels":      {file: "Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-02,1,2\n", rows: "2024-01-02 | 1 | 2", columns: "Date date*, Close A bigint, Close B bigint"},
		"zone as a unit":     {file: "time,temp\nUTC,degC\n2024-01-13 10:00,1\n", rows: "2024-01-13 10:00:00 | 1", columns: "time timestamp*, temp bigint"},
		"lists in a column":  {file: "site,tags\na,1;2;3\nb,4;5;6\n", rows: "a | 1;2;3; b | 4;5;6"},
		"words for a date":   {file: "name,due\nAnn,soon\nBo,2024-01-01\nCy,2024-01-02\n", rows: "Ann | soon; Bo | 2024-01-01; Cy | 2024-01-02"},
		"damaged date":       {file: "ts,v\n2024-01-01,1\nJan 2 2024 25:00,\n2024-01-03,1\n", fails: `line 3, column "ts"`},
		"cut gzip":           {file: "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x2b", fails: "cut short"},
		"years as names":     {file: "country,2020,2021\nPeru,1.5,2\nChad,3,4\n", rows: "Peru | 1.5 | 2; Chad | 3.0 | 4", columns: "country varchar(255), 2020 decimal(18,1), 2021 bigint"},
		"only text":          {file: "name,city\nAnn,Rome\nBo,Oslo\n", rows: "Ann | Rome; Bo | Oslo"},
		"one column":         {file: "value\n1,5\n2,25\n", rows: "1.50; 2.25"},
		"sparse first row":   {file: "ts,a,b,c\n2024-01-13,,,\n2024-01-14,1,2,3\n", rows: "2024-01-13 | NULL | NULL | NULL; 2024-01-14 | 1 | 2 | 3"},
		"sparse, no header":  {file: "a,,,\nb,1,2,3\n", rows: "a | NULL | NULL | NULL; b | 1 | 2 | 3"},
		"words first":        {file: "name,v\nAnn,unknown\nBo,1\nCy,2\n", rows: "Ann | unknown; Bo | 1; Cy | 2", columns: "name varchar(255), v varchar(255)"},
		"quoting":            {file: "n,s\n1,\"a,\"\"b\"\"\r\nc\"\n2,\"\"\n3,\n4,\"say \\\"hi\\\"\"\n5,C:\\new\n6,5\" disk\n", rows: "1 | a,\"b\"\r\nc; 2 | ; 3 | NULL; 4 | say \"hi\"; 5 | C:\\new; 6 | 5\" disk"},
		"database dump":      {table: "n INT, s TEXT", file: "1\ta\\tb\\\\\n2\t\\N\n\\N\t\"x\" y\n", rows: "1 | a\tb\\; 2 | NULL; NULL | \"x\" y"},
		"SQL in names":       {file: "a`); DROP TABLE t; --,@v,x?,X?\n1,2,3,4\n", rows: "1 | 2 | 3 | 4", columns: "a`); DROP TABLE t; -- bigint, @v bigint, x? bigint, X?_2 bigint"},
		"bad first row":      {file: "ts,v\noops,x\n2024-01-13,1\n2024-01-14,2\n", fails: `a.csv, line 2, column "ts": "oops"`},
		"long row":           {file: "ts,v\n2024-01-13,1\n2024-01-14,1,5\n2024-01-15,1\n", fails: "line 3: the row has 3 fields"},
		"all rows long":      {file: "ts,v\n2024-01-13,1,5\n2024-01-14,1,5\n", fails: "line 2: the row has 3 fields"},
		"cut short":          {file: "ts,a,b\n2024-01-13,1,2\n2024-01-14,1", fails: `line 3, column "b".*--short-rows`},
		"short rows":         {file: "ts,a,b\n2024-01-13,1\n2024-01-14,1,2", options: options{Sheet: sheet.Options{ShortRows: true}}, rows: "2024-01-13 | 1 | NULL; 2024-01-14 | 1 | 2"},
		"open quote":         {file: "n,s\n1,a\n2,\"b\n3,c\n", fails: "line 3: a quote is never closed"},
		"mixed encodings":    {file: "n,s\n1,é\n2,\xe9\n", fails: "a.csv: line 3 is not UTF-8.*--encoding"},
		"named encoding":     {file: "n,s\n1,\xcc\xee\xf1\xea\xe2\xe0\n", options: options{Sheet: sheet.Options{Encoding: "cp1251"}}, rows: "1 | Москва"},
		"another alphabet":   {file: "n,s\n1,a\n2,\xcc\xee\xf1\xea\xe2\xe0\n", fails: "line 3 is not WINDOWS-1252.*--encoding"},
		"workbook":           {file: "PK\x03\x04abc", fails: "save it as CSV"},
		"empty":              {file: "\n", fails: "the file is empty"},
		"Markdown":           {file: "| d | v |\n|---|--:|\n| 2024-01-13 | 1 |\n", rows: "2024-01-13 | 1", columns: "d date*, v bigint"},
		"mysql's box":        {file: "+---+---+\n| d | v |\n+---+---+\n| 2024-01-13 | 1 |\n| 2024-01-14 | 2 |\n+---+---+\n2 rows in set (0.00 sec)\n", rows: "2024-01-13 | 1; 2024-01-14 | 2"},
		"influx's columns":   {file: "name: cpu\ntime v\n---- -\n1704067200 1\n1704067210 2\n", rows: "2024-01-01 00:00:00 | 1; 2024-01-01 00:00:10 | 2"},
		"line protocol":      {file: "cpu,host=a use=1.5 1704067200000000000\n", fails: "line protocol"},
		"one name, a blank":  {file: "at v\n2024-01-13 10:00 1.5\n2024-01-13 11:00 2\n", rows: two, columns: "ts datetime*, v decimal(18,1)"},
		"R's bare times":     {file: "\"ts\" \"v\"\n\"1\" 2024-01-13 10:00:00 1.5\n\"2\" 2024-01-13 11:00:00 2\n", rows: two, columns: "ts datetime*, v decimal(18,1)"},
		"dates as names":     {file: "meter,2024-01-01,2024-01-02\nA,1,2\nB,3,4\n", rows: "A | 1 | 2; B | 3 | 4"},
		"total, dates later": {file: "who,date,v\nTotal,2024-01-13,1\nB,2024-01-14,2\nGrand Total,,3\n,Sum,3\n", rows: "Total | 2024-01-13 | 1; B | 2024-01-14 | 2", says: "skipped 2 lines"},
		"a second table":     {file: "ts,a,b\n2024-01-13,1,2\nts,b,a\n2024-01-14,2,1\n", fails: "line 3: another table begins"},
		"a period as title":  {file: "Load;\n01.01.2024 00:00 - 31.01.2024 23:45;\n;\nts;v\n13.01.2024 10:00;1,5\n13.01.2024 11:00;2\n", rows: two},
		"a unit like a time": {file: "#YY WDIR\n#yr degT\n2024 120\n2024 130\n", rows: "2024 | 120; 2024 | 130", columns: "YY bigint, WDIR bigint"},
		"only a header":      {table: "ts DATE, v INT", file: "ts,v\n", says: "Imported 0 rows"},
	})
}

func TestNumbers(t *testing.T) {
	runExamples(t, map[string]example{
		"groups":            {file: "a;b;c;d\n1.234,5;1 234,5;1.234;-1.000.000\n", rows: "1234.5 | 1234.5 | 1234 | -1000000"},
		"money":             {file: "a,b\n\"$1,234.50\",5%\n($2.00),7.5 %\n", rows: "1234.50 | 5.0; -2.00 | 7.5", says: "without their $"},
		"accounts":          {file: "n,v\n1,\" $ 1,234.50 \"\n2, $ (12.00)\n3, $ -   \n", rows: "1 | 1234.50; 2 | -12.00; 3 | 0.00"},
		"banks":             {file: "a;b;c;d;e\n12,50-;-1,5 EUR;CHF 2,5;CHF001;3 kWh\n", rows: "-12.50 | -1.5 | 2.5 | CHF001 | 3"},
		"minutes as a TIME": {table: "t TIME(1)", file: "t\n15:00.0\n", fails: "has no hour"},
		"ambiguous comma":   {file: "n,v\n1,\"1,234\"\n2,5\n", fails: `line 2, column "v": "1,234" is ambiguous.*--decimal`},
		"ambiguous point":   {file: "n;v\n1;1.234\n", fails: "--decimal"},
		"settled":           {file: "n,v\n1,\"1,234\"\n", options: options{Decimal: new(cell.Point)}, rows: "1 | 1234"},
		"plain point":       {file: "n,v\n1,1.234\n", rows: "1 | 1.234"},
		"list beside":       {file: "n,v\n\"1,2\",1.234\n", fails: "--decimal"},
		"codes":             {file: "zip,phone,n\n01234,+4930123456,=\"007\"\n99999,+4930123457,1\n", rows: "01234 | +4930123456 | 007; 99999 | +4930123457 | 1", says: `line 2 has "01234"`},
		"exact":             {file: "a,b,c,d\n9007199254740993,18446744073709551616,0.1234567890123456789,10.357019999999999\n", rows: "9007199254740993 | 18446744073709551616 | 0.1234567890123456789 | 10.357019999999999", columns: "a bigint, b decimal(38,0), c decimal(38,19), d double"},
		"exponents":         {file: "a,b,c\n1e+05,1.5E-3,6.02e23\n", rows: "100000 | 0.0015 | 6.02e+23", columns: "a bigint, b decimal(18,4), c double"},
		"missing":           {file: "n,v\n1,NA\n2,\n3,#N/A\n4,-\n5,NaN\n5,n/e\n6,7\n", rows: "1 | NULL; 2 | NULL; 3 | NULL; 4 | NULL; 5 | NULL; 5 | NULL; 6 | 7"},
		"own null":          {file: "n,v\n1,-999\n2,3\n", options: options{Null: []string{"-999"}}, rows: "1 | NULL; 2 | 3"},
		"Namibia":           {file: "n,country\n1,NA\n2,DE\n", rows: "1 | NA; 2 | DE", says: "--null=NA"},
		"NA in R":           {file: "\"n\",\"s\"\n1,NA\n2,\"DE\"\n", rows: "1 | NULL; 2 | DE"},
		"Namibia in R":      {file: "\"n\",\"s\"\n1,NA\n2,\"NA\"\n3,\"DE\"\n", rows: "1 | NULL; 2 | NA; 3 | DE"},
		"truth":             {file: "n,b\n1,TRUE\n2,false\n", rows: "1 | 1; 2 | 0"},
		"versions":          {file: "n,version\n1,1.2.10\n", rows: "1 | 1.2.10"},
		"narrow decimal":    {table: "v DECIMAL(5,1)", file: "v\n1.50\n1.25\n", fails: `line 3, column "v".*would round 1.25.*--round`},
		"narrow integer":    {table: "v INT", file: "v\n1.0\n1.5\n", fails: "would round 1.5"},
		"beyond a BIGINT":   {table: "v BIGINT", file: "v\n9223372036854775807\n9223372036854775808\n", fails: "line 3.*column 'v'"},
		"narrow float":      {table: "v DOUBLE", file: "v\n0.10000000000000001\n9007199254740993\n", fails: "line 3.*would round"},
		"rounded":           {table: "v DECIMAL(5,1), n INT", file: "v,n\n1.25,2.5\n", options: options{Round: true}, rows: "1.3 | 3", says: `1 value of "v"`},
		"too large":         {table: "s TEXT, v TINYINT", file: "title\ns,v\n\"a\nb\",1\n\nc,300\n", fails: `a.csv, line 6: .*column 'v'`},
		"not a number":      {table: "v INT", file: "v\n1\fv\n2\n3x\n", fails: `b.csv, line 3, column "v"`},
		"bits and members":  {table: "b BIT(8), e ENUM('x','y'), t TIME", file: "b,e,t\n65,y,1:05 PM\n", rows: "A | y | 13:05:00"},
	})
}

func TestTimes(t *testing.T) {
	berlin := func(h importer.RepeatedHour) options {
		return options{TimeZone: zone("Europe/Berlin"), RepeatedHour: h}
	}
	const autumn = "ts,m,v\n2024-10-27 01:00,a,1\n2024-10-27 01:00,b,2\n2024-10-27 02:00,a,3\n2024-10-27 02:00,b,4\n2024-10-27 02:00,a,5\n2024-10-27 02:00,b,6\n"
	const autumnRows = "2024-10-26 23:00:00 | a | 1; 2024-10-26 23:00:00 | b | 2; 2024-10-27 00:00:00 | a | 3; 2024-10-27 00:00:00 | b | 4; 2024-10-27 01:00:00 | a | 5; 2024-10-27 01:00:00 | b | 6"
	runExamples(t, map[string]example{
		"day or month":         {file: "d,v\n01/01/2024,1\n01/02/2024,2\n", fails: `line 3, column "d".*--date-order=dmy for 1 February 2024, or --date-order=mdy for 2 January 2024`},
		"given order":          {file: "d\n01/02/2024\n", options: options{DateOrder: new(cell.MonthFirst)}, rows: "2024-01-02"},
		"another file tells":   {file: "d\n01/02/2024\n\fd\n13/02/2024\n", rows: "2024-02-01; 2024-02-13"},
		"both orders":          {file: "d\n13/02/2024\n02/13/2024\n14/02/2024\n", fails: "line 3.*no date"},
		"short years":          {file: "d\n12/02/24\n13/02/24\n", rows: "2024-02-12; 2024-02-13"},
		"year perhaps first":   {file: "d\n24/02/12\n24/02/13\n", fails: "--date-order=ymd"},
		"no such day":          {file: "d\n2024-02-28\n2024-02-30\n", fails: `line 3, column "d"`},
		"end of the day":       {file: "Date,Time,v\n2024-01-31,24:00,1\n", rows: "2024-02-01 00:00:00 | 1"},
		"a length":             {file: "date,duration\n2024-01-31,00:15\n", rows: "2024-01-31 | 00:15"},
		"offsets":              {file: "ts\n2024-01-13T10:00:00.25+02:00\n2024-01-13 10:00:00-0330\n", rows: "2024-01-13 08:00:00.250; 2024-01-13 13:30:00.000", columns: "ts timestamp(3)*"},
		"some offsets":         {file: "ts\n2024-01-13 10:00Z\n2024-01-13 11:00\n", fails: "line 3.*--time-zone"},
		"zone in the name":     {file: "\"Time, GMT-04:00\",v\n2024-01-13 10:00,1\n", rows: "2024-01-13 14:00:00 | 1"},
		"place in the name":    {file: "Time (Europe/Berlin),v\n2024-07-13 10:00,1\n", rows: "2024-07-13 08:00:00 | 1"},
		"place, repeated":      {table: "ts DATETIME, v INT", file: "Time (Europe/Berlin),v\n2024-10-27 02:30,1\n", fails: "--repeated-hour"},
		"vague zone":           {table: "ts TIMESTAMP, v INT", file: "Zeit (MEZ),v\n2024-07-13 10:00,1\n", fails: "speaks of a zone.*--time-zone"},
		"vague, settled":       {table: "ts TIMESTAMP, v INT", file: "Zeit (MEZ),v\n2024-07-13 10:00,1\n", options: berlin(""), rows: "2024-07-13 08:00:00 | 1"},
		"column of zones":      {file: "Date,Time,TimeZone\n01/13/2024,10:00,PST\n07/13/2024,10:00,PDT\n", options: berlin(""), rows: "2024-01-13 18:00:00 | PST; 2024-07-13 17:00:00 | PDT"},
		"column of offsets":    {table: "ts TIMESTAMP", file: "ts,utc_offset\n2024-07-13 10:00,+02:00\n", rows: "2024-07-13 08:00:00", says: `together with "utc_offset"`},
		"column of places":     {table: "ts TIMESTAMP", file: "ts,timezone\n2024-07-13 10:00,Asia/Tokyo\n", fails: "--time-zone"},
		"column of halves":     {file: "Date,Time,AM/PM\n2024-01-13,12:30,AM\n2024-01-13,11:00,PM\n", rows: "2024-01-13 00:30:00 | AM; 2024-01-13 23:00:00 | PM"},
		"a shift":              {file: "ts,shift\n2024-01-13 01:00,PM\n", rows: "2024-01-13 01:00:00 | PM"},
		"midnight and a time":  {file: "Date,Time\n2024-01-13 00:00:00,10:00:00\n", rows: "2024-01-13 10:00:00"},
		"periods":              {file: "MTU,v\n13.01.2024 23:00 - 14.01.2024 00:00,1\n", rows: "2024-01-13 23:00:00 | 1", says: "start of each period"},
		"local clocks":         {file: "a;b;c\n13.1.2024 9.30;13/01/2024 01:00:00 p. m.;13-JAN-24 03.00.00.000000 PM\n", rows: "2024-01-13 09:30:00 | 2024-01-13 13:00:00 | 2024-01-13 15:00:00"},
		"one of each order":    {file: "d\n13/01/2024\n01/14/2024\n", fails: `line 3.*same order as "13/01/2024" on line 2`},
		"a bank's short years": {file: "Buchungstag;Valutadatum\n30.01.24;31.01.24\n", rows: "2024-01-30 | 2024-01-31"},
		"unsure zone":          {file: "ts\n2024-01-13 10:00 CST\n", fails: "CST.*--time-zone"},
		"sure zone":            {file: "ts\n2024-01-13 10:00 CST\n", options: options{TimeZone: zone("America/Chicago")}, rows: "2024-01-13 16:00:00"},
		"epochs":               {file: "time,created_at,bytes\n1700000000,1700000000123,1700000000\n", rows: "2023-11-14 22:13:20 | 2023-11-14 22:13:20.123 | 1700000000"},
		"nanoseconds":          {file: "time\n1700000000123456789\n", rows: "2023-11-14 22:13:20.123456", says: "more digits"},
		"packed":               {file: "MESS_DATUM,v\n2024011310,1\n", rows: "2024-01-13 10:00:00 | 1"},
		"Excel's days":         {file: "x,v\n45304.416666667,1\n", options: options{TimeColumn: "x", Epoch: cell.Excel}, rows: "2024-01-13 10:00:00 | 1"},
		"small numbers":        {table: "ts TIMESTAMP", file: "ts\n45304\n", fails: "--epoch"},
		"before 1970":          {file: "ts\n1960-01-13T10:00:00+01:00\n", rows: "1960-01-13 09:00:00", columns: "ts datetime*", says: "stored in UTC"},
		"beyond the range":     {table: "ts TIMESTAMP", file: "ts\n2040-01-13T10:00:00Z\n", fails: "line 2.*DATETIME"},
		"server's zone":        {table: "a TIMESTAMP, b DATETIME", file: "a,b\n2024-01-13 10:00,2024-01-13 10:00Z\n", rows: "2024-01-13 15:00:00 | 2024-01-13 05:00:00", says: "America/New_York"},
		"into a date":          {table: "d DATE", file: "d\n2024-01-13 00:00\n2024-01-14 10:00\n", fails: "line 3.*--round"},
		"into whole seconds":   {table: "ts DATETIME", file: "ts\n2024-01-13 10:00:00.5\n", fails: "--round"},
		"into an integer":      {table: "ts BIGINT", file: "ts\n2023-11-14T22:13:20Z\n", fails: "--epoch"},
		"as milliseconds":      {table: "ts BIGINT", file: "ts\n2023-11-14T22:13:20Z\n", options: options{Epoch: cell.Milliseconds}, rows: "1700000000000"},
		"kept apart":           {table: "date DATE, time TIME", file: "Date,Time\n2024-01-13,10:00\n", rows: "2024-01-13 | 10:00:00"},
		"put together":         {table: "time DATETIME, v INT", file: "Date,Time,V\n2024-01-13,10:00,1\n", rows: "2024-01-13 10:00:00 | 1"},
		"skipped":              {file: "ts\n2024-03-31 02:30\n", options: berlin(""), fails: "line 2.*skip.*--time-zone"},
		"repeated":             {file: autumn, options: berlin(""), fails: "line 4.*--repeated-hour"},
		"repeated, no zone":    {file: autumn, fails: "line 6.*--time-zone and --repeated-hour"},
		"by order":             {file: autumn, options: berlin(importer.ByOrder), rows: autumnRows},
		"by order, no key":     {table: "ts TIMESTAMP, m CHAR(1), v INT", file: autumn, options: berlin(importer.ByOrder), rows: autumnRows},
		"newest first":         {file: "ts,v\n2024-10-27 03:00,1\n2024-10-27 02:00,2\n2024-10-27 02:00,3\n", options: berlin(importer.ByOrder), rows: "2024-10-27 00:00:00 | 3; 2024-10-27 01:00:00 | 2; 2024-10-27 02:00:00 | 1"},
		"three times":          {file: "ts\n2024-10-27 02:00\n2024-10-27 02:00\n2024-10-27 02:00\n", options: berlin(importer.ByOrder), fails: "line 4.*steps back twice"},
		"later":                {file: "ts\n2024-10-27 02:30\n", options: berlin(importer.Later), rows: "2024-10-27 01:30:00"},
	})
}

func TestColumnsAndKeys(t *testing.T) {
	const twice = "ts,v\n2024-01-13,1\n2024-01-13,2\n"
	runExamples(t, map[string]example{
		"any case":          {table: "ts DATE, wind_speed INT, note CHAR(1) DEFAULT 'x'", file: "Wind Speed,extra,TS\n1,2,2024-01-13\n", rows: "2024-01-13 | 1 | x", says: `ignored columns: "extra"`},
		"lone time":         {table: "ts DATE PRIMARY KEY, v INT", file: "Time,v\n2024-01-13,1\n", rows: "2024-01-13 | 1", says: "goes into `ts`"},
		"no match":          {table: "a INT", file: "x,y\n1,2\n", fails: "--columns"},
		"required":          {table: "a INT, b INT NOT NULL", file: "a\n1\n", fails: `no column is named "b"`},
		"not null":          {table: "a INT, b INT NOT NULL", file: "a,b\n1,NA\n", fails: `line 2, column "b".*NOT NULL`},
		"same name":         {table: "a INT", file: "a,A\n1,2\n", fails: "both"},
		"given names":       {table: "a INT, b INT", file: "x,y,z\n1,2,3\n", options: options{Columns: []string{"b", "-", "a"}}, rows: "3 | 1"},
		"by position":       {table: "id INT AUTO_INCREMENT PRIMARY KEY, ts DATE, v INT", file: "2024-01-13,4\n", rows: "1 | 2024-01-13 | 4"},
		"series":            {file: "v,city,note,ts\n1,a,x,2024-01-13\n2,b,x,2024-01-13\n", rows: "1 | a | x | 2024-01-13; 2 | b | x | 2024-01-13", columns: "v bigint, city varchar(255)*, note varchar(255), ts date*"},
		"one meter":         {file: "ts,meter\n2024-01-13,7\n", rows: "2024-01-13 | 7", columns: "ts date*, meter bigint*"},
		"a meter's reading": {file: "ts,meter reading\n2024-01-13,7\n", rows: "2024-01-13 | 7", columns: "ts date*, meter reading bigint"},
		"hours of a day":    {file: "day,hour\n2024-01-13,1\n2024-01-13,2\n", rows: "2024-01-13 | 1; 2024-01-13 | 2", columns: "day date*, hour bigint*"},
		"no key fits":       {file: twice, rows: "2024-01-13 | 1; 2024-01-13 | 2", columns: "ts date, v bigint", says: "Lines 2 and 3"},
		"missing time":      {file: "ts,v\n2024-01-13,1\n,2\n", rows: "2024-01-13 | 1; NULL | 2"},
		"given key":         {file: twice, options: options{Key: []string{"ts"}}, fails: "(?s)a.csv, line 3: .*Duplicate.*--replace"},
		"replaced":          {table: "ts DATE PRIMARY KEY, v INT", file: twice, options: options{Replace: true}, rows: "2024-01-13 | 2", says: "Replaced 1 row"},
	})
}
