package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The tables have the shape of TPC-H's at scale 0.1, with a key on each foreign key.
const (
	suppliers, catalogue, customers, orders = 1000, 20_000, 15_000, 150_000

	warehouseTables = `
CREATE TABLE region (r_key INT PRIMARY KEY, r_name VARCHAR(25) NOT NULL);
CREATE TABLE nation (n_key INT PRIMARY KEY, n_name VARCHAR(25) NOT NULL, n_region INT NOT NULL, KEY (n_region));
CREATE TABLE supplier (s_key INT PRIMARY KEY, s_name VARCHAR(25) NOT NULL, s_address VARCHAR(40) NOT NULL, s_nation INT NOT NULL,
	s_phone VARCHAR(15) NOT NULL, s_balance DECIMAL(15,2) NOT NULL, s_note VARCHAR(101) NOT NULL, KEY (s_nation));
CREATE TABLE customer (c_key INT PRIMARY KEY, c_name VARCHAR(25) NOT NULL, c_address VARCHAR(40) NOT NULL, c_nation INT NOT NULL,
	c_phone VARCHAR(15) NOT NULL, c_balance DECIMAL(15,2) NOT NULL, c_segment VARCHAR(10) NOT NULL, c_note VARCHAR(117) NOT NULL, KEY (c_nation));
CREATE TABLE part (p_key INT PRIMARY KEY, p_name VARCHAR(55) NOT NULL, p_maker VARCHAR(25) NOT NULL, p_brand VARCHAR(10) NOT NULL,
	p_type VARCHAR(25) NOT NULL, p_size INT NOT NULL, p_box VARCHAR(10) NOT NULL, p_price DECIMAL(15,2) NOT NULL);
CREATE TABLE offer (f_part INT, f_supplier INT, f_stock INT NOT NULL, f_cost DECIMAL(15,2) NOT NULL, f_note VARCHAR(199) NOT NULL,
	PRIMARY KEY (f_part, f_supplier), KEY (f_supplier));
CREATE TABLE orders (o_key INT PRIMARY KEY, o_customer INT NOT NULL, o_status CHAR(1) NOT NULL, o_total DECIMAL(15,2) NOT NULL,
	o_date DATE NOT NULL, o_priority VARCHAR(15) NOT NULL, o_note VARCHAR(79) NOT NULL, KEY (o_customer));
CREATE TABLE line (l_order INT, l_number INT, l_part INT NOT NULL, l_supplier INT NOT NULL, l_quantity DECIMAL(15,2) NOT NULL,
	l_price DECIMAL(15,2) NOT NULL, l_discount DECIMAL(15,2) NOT NULL, l_tax DECIMAL(15,2) NOT NULL, l_returned CHAR(1) NOT NULL, l_status CHAR(1) NOT NULL,
	l_shipped DATE NOT NULL, l_promised DATE NOT NULL, l_received DATE NOT NULL, l_handling VARCHAR(25) NOT NULL, l_mode VARCHAR(10) NOT NULL, l_note VARCHAR(44) NOT NULL,
	PRIMARY KEY (l_order, l_number), KEY (l_part, l_supplier), KEY (l_supplier))`
)

// warehouse writes a file for each table.
type warehouse struct {
	*rand.Rand
	files map[string]*bufio.Writer
}

// row takes any values that print as a field.
func (w warehouse) row(table string, fields ...any) {
	fmt.Fprintf(w.files[table], strings.Repeat("%v\t", len(fields)-1)+"%v\n", fields...)
}

func (w warehouse) oneOf(words string) string {
	all := strings.Fields(words)
	return all[w.IntN(len(all))]
}

func (w warehouse) text(words int) string {
	all := make([]string, words)
	for i := range all {
		all[i] = w.oneOf("amber blue cedar dusk ember fern green haze iron jade kelp late moss navy oak pine quiet rush sand teal urgent vine wheat")
	}
	return strings.Join(all, " ")
}

func cents(n int) string { return fmt.Sprintf("%.2f", float64(n)/100) }

func supplierOf(part, nth int) int { return (part+nth*(suppliers/4+part/suppliers))%suppliers + 1 }

func (w warehouse) writeParties() {
	for key := range 25 {
		if w.row("nation", key, fmt.Sprint("nation ", key), key%5); key < 5 {
			w.row("region", key, fmt.Sprint("region ", key))
		}
	}
	for key := 1; key <= customers; key++ {
		nation := w.IntN(25)
		phone, balance := fmt.Sprintf("%d-%07d", 10+nation, w.IntN(1e7)), cents(w.IntN(1_100_000)-100_000)
		if w.row("customer", key, fmt.Sprintf("customer %06d", key), w.text(4), nation, phone, balance, w.oneOf("cars homes tools food toys"), w.text(12)); key <= suppliers {
			w.row("supplier", key, fmt.Sprintf("supplier %06d", key), w.text(4), nation, phone, balance, w.text(10))
		}
	}
	for key := 1; key <= catalogue; key++ {
		maker, kind := 1+w.IntN(5), w.oneOf("basic small medium large cheap promo")+" "+w.oneOf("cast plated polished brushed rolled")+" "+w.oneOf("tin nickel brass steel copper")
		w.row("part", key, w.text(2), fmt.Sprint("maker ", maker), fmt.Sprint("brand ", maker, 1+w.IntN(5)), kind, 1+w.IntN(50),
			w.oneOf("s m l xl xxl")+" "+w.oneOf("case box bag jar pack can drum tub"), cents(90_000+key%20_000))
		for nth := range 4 {
			w.row("offer", key, supplierOf(key, nth), 1+w.IntN(9999), cents(100+w.IntN(99_900)), w.text(20))
		}
	}
}

func (w warehouse) writeOrders() {
	const lastOrdered, today = 2405, 1263 // days
	day := func(n int) string { return time.Date(2012, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	for key := 1; key <= orders; key++ {
		ordered, total, status := w.IntN(lastOrdered), 0, "F"
		for number := range 1 + w.IntN(7) {
			part, quantity, shipped, returned := 1+w.IntN(catalogue), 1+w.IntN(50), ordered+1+w.IntN(121), w.oneOf("R A")
			if shipped > today {
				returned, status = "N", "O"
			}
			price := quantity * (90_000 + part%20_000)
			total += price
			w.row("line", key, number, part, supplierOf(part, w.IntN(4)), quantity, cents(price), cents(w.IntN(11)), cents(w.IntN(9)), returned, status,
				day(shipped), day(ordered+30+w.IntN(61)), day(shipped+1+w.IntN(30)), w.oneOf("by-hand collect none return"), w.oneOf("air express rail ship truck mail barge"), w.text(4))
		}
		w.row("orders", key, 1+w.IntN(customers/3)*3+w.IntN(2), status, cents(total), day(ordered), w.oneOf("1-urgent 2-high 3-medium 4-none 5-low"), w.text(8))
	}
}

// loadWarehouse gives both servers the tables, and their statistics.
func (b *bench) loadWarehouse(ctx context.Context) (err error) {
	w, script := warehouse{rand.New(rand.NewPCG(3, 4)), map[string]*bufio.Writer{}}, warehouseTables
	for table := range strings.FieldsSeq("region nation supplier customer part offer orders line") {
		file, err := os.Create(filepath.Join(b.dir, table+".tsv"))
		if err != nil {
			return err
		}
		defer file.Close()
		w.files[table] = bufio.NewWriter(file)
		script += fmt.Sprintf("; LOAD DATA LOCAL INFILE '%s' INTO TABLE %s; ANALYZE TABLE %[2]s", file.Name(), table)
	}
	w.writeParties()
	w.writeOrders()
	for _, file := range w.files {
		err = errors.Join(err, file.Flush())
	}
	return errors.Join(err, b.ours.run(ctx, script), b.mysql.run(ctx, script), b.settle(ctx))
}
