package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// dataset is a table as each of the three stores has it.
type dataset struct {
	name, key string
	columns   string // for cqsql and MySQL; DuckDB's are the same
	codecs    string // ClickHouse's, with the best codecs that were found for each
	write     func(out *bufio.Writer, rows int) error
}

const (
	meterCount, hostCount = 1000, 1000
	meterStep, hostStep   = 15 * time.Minute, time.Minute
)

var (
	firstMeasure = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

	meters = dataset{
		name: "meters", key: "meter, ts", write: func(out *bufio.Writer, rows int) error { return writeMeters(out, rows, false) },
		columns: "meter INT NOT NULL, ts TIMESTAMP NOT NULL, kwh DOUBLE, volts DOUBLE, status TINYINT",
		codecs: `meter Int32 CODEC(Delta, ZSTD(3)), ts DateTime('UTC') CODEC(DoubleDelta, ZSTD(3)), kwh Float64 CODEC(ALP, ZSTD(3)),
			volts Float64 CODEC(ALP, ZSTD(3)), status Int8 CODEC(ZSTD(3))`,
	}
	hosts = dataset{
		name: "hosts", key: "ts, host", write: writeHosts,
		columns: "ts TIMESTAMP NOT NULL, host VARCHAR(40) NOT NULL, region VARCHAR(20), service VARCHAR(20), cpu DOUBLE, memory BIGINT, requests INT",
		codecs: `ts DateTime('UTC') CODEC(DoubleDelta, ZSTD(3)), host LowCardinality(String) CODEC(ZSTD(3)), region LowCardinality(String) CODEC(ZSTD(3)),
			service LowCardinality(String) CODEC(ZSTD(3)), cpu Float64 CODEC(ALP, ZSTD(3)), memory Int64 CODEC(T64, ZSTD(3)), requests Int32 CODEC(T64, ZSTD(3))`,
	}
	weather = dataset{
		name: "weather", key: "origin, ts", write: writeWeather,
		columns: "origin VARCHAR(3) NOT NULL, ts TIMESTAMP NOT NULL, " + strings.Join(weatherFields, " DOUBLE, ") + " DOUBLE",
		codecs: "origin LowCardinality(String) CODEC(ZSTD(3)), ts DateTime('UTC') CODEC(DoubleDelta, ZSTD(3)), " +
			strings.Join(weatherFields, " Nullable(Float64) CODEC(ZSTD(3)), ") + " Nullable(Float64) CODEC(ZSTD(3))",
	}
	weatherFields = []string{"temp", "dewp", "humid", "wind_dir", "wind_speed", "wind_gust", "precip", "pressure", "visib"}
)

func (d dataset) create() string {
	return fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", d.name, d.columns, d.key)
}

func (d dataset) load(path string) string {
	return fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE %s", path, d.name)
}

// file writes about so many rows, and returns where.
func (d dataset) file(dir string, rows int) (string, error) {
	path := filepath.Join(dir, d.name+".tsv")
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	return path, errors.Join(d.write(out, rows), out.Flush(), file.Close())
}

// appendFixed appends a tab and some units of the last of so many places.
func appendFixed(line []byte, units, places int) []byte {
	scale := int(math.Pow10(places))
	line = strconv.AppendInt(append(line, '\t'), int64(units/scale), 10)
	point := len(line)
	line = strconv.AppendInt(line, int64(scale+units%scale), 10)
	line[point] = '.'
	return line
}

// writeMeters gives each meter a size of its own, a daily cycle and a wandering voltage. One reading in 500 is lost.
func writeMeters(out *bufio.Writer, rows int, inKeyOrder bool) error {
	const perDay = int(24 * time.Hour / meterStep)
	type state struct {
		random      *rand.Rand
		size, volts float64
	}
	var all [meterCount]state
	for i := range all {
		random := rand.New(rand.NewPCG(3, uint64(i)))
		all[i] = state{random, 40 + 400*random.Float64()*random.Float64(), 2300}
	}
	steps := rows / meterCount
	for i := range steps * meterCount {
		meter, step := i%meterCount, i/meterCount
		if inKeyOrder {
			meter, step = i/steps, i%steps
		}
		m := &all[meter]
		used := m.size * (1.2 + math.Sin(2*math.Pi*float64(step%perDay)/float64(perDay))) * (0.7 + 0.6*m.random.Float64())
		m.volts += 4*m.random.NormFloat64() + (2300-m.volts)/50
		line := firstMeasure.Add(time.Duration(step)*meterStep).AppendFormat(append(strconv.AppendInt(out.AvailableBuffer(), int64(meter), 10), '\t'), time.DateTime)
		line = appendFixed(appendFixed(line, int(used), 3), int(m.volts), 1)
		if luck := m.random.IntN(500); luck > 0 {
			_, _ = out.Write(append(line, '\t', '0'+byte(max(4-luck, 0)), '\n')) // an error sticks
		}
	}
	return nil
}

func writeHosts(out *bufio.Writer, rows int) error {
	regions := []string{"us-east-1", "us-west-2", "eu-west-1", "eu-central-1", "ap-south-1", "sa-east-1"}
	services := []string{"api", "billing", "cache", "db", "ingest", "mail", "queue", "search", "static", "web"}
	random := rand.New(rand.NewPCG(4, 5))
	var tags [hostCount]string
	var cpu, memory [hostCount]float64
	for i := range tags {
		tags[i] = fmt.Sprintf("\thost-%04d\t%s\t%s", i, regions[random.IntN(len(regions))], services[random.IntN(len(services))])
		cpu[i], memory[i] = 1000*random.Float64(), 4000+28000*random.Float64()
	}
	for i := range rows / hostCount * hostCount {
		host := i % hostCount
		cpu[host], memory[host] = min(max(cpu[host]+15*random.NormFloat64(), 0), 1000), max(memory[host]+6*random.NormFloat64(), 0)
		line := append(firstMeasure.Add(time.Duration(i/hostCount)*hostStep).AppendFormat(out.AvailableBuffer(), time.DateTime), tags[host]...)
		line = strconv.AppendInt(append(appendFixed(line, int(cpu[host]), 1), '\t'), int64(memory[host])<<20, 10)
		_, _ = out.Write(append(strconv.AppendInt(append(line, '\t'), int64(cpu[host]/4*random.ExpFloat64()), 10), '\n')) // an error sticks
	}
	return nil
}

var errNoSample = errors.New("CQSQL_SAMPLE_DIR has no data/nyc-weather-2013.csv")

// writeWeather writes the whole sample.
func writeWeather(out *bufio.Writer, _ int) error {
	const firstField = 5
	file, err := os.Open(filepath.Join(os.Getenv("CQSQL_SAMPLE_DIR"), "data", "nyc-weather-2013.csv"))
	if err != nil {
		return errNoSample
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	for _, r := range records[min(len(records), 1):] {
		at := strings.NewReplacer("T", " ", "Z", "").Replace(r[len(r)-1])
		fmt.Fprintf(out, "%s\t%s\t%s\n", r[0], at, strings.ReplaceAll(strings.Join(r[firstField:len(r)-1], "\t"), "NA", `\N`))
	}
	return err
}
