package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// otherFormats are the first bytes of what people take for a data file, and is not text.
var otherFormats = map[string]string{
	"PK\x03\x04":       "a zip archive or an Excel workbook: unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook: save it as CSV",
	"PAR1\x15":         "Parquet: export it as CSV",
	"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or pipe it to -",
	"\xfd7zXZ":         "compressed with xz: unpack it, or pipe it to -",
	"BZh91AY":          "compressed with bzip2: unpack it, or pipe it to -",
	`{"`:               "JSON: convert it to CSV",
	`[{`:               "JSON: convert it to CSV",
}

var lineProtocol = regexp.MustCompile(`^(?:(?:#|CREATE DATABASE ).*\n)*[\w.-]+(?:,[^\s,=]+=[^\s,]+)* [^\s,=]+=\S+ \d{10,19}\s`)

// refuseOtherFormats says what to do with a file whose first bytes show that it is no table.
func refuseOtherFormats(start []byte) error {
	for magic, what := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return fmt.Errorf("the file is %s", what)
		}
	}
	if lineProtocol.Match(start) {
		return errors.New("the file is InfluxDB's line protocol: export it as CSV")
	}
	return nil
}
