# What a locking read has looked through stays as it was, absent rows included.
CREATE TABLE invoice (no INT PRIMARY KEY, customer INT, ref INT, v INT, KEY (customer), UNIQUE (ref));
INSERT INTO invoice VALUES (10, 1, 100, 0), (20, 2, 200, 0), (30, 3, 300, 0)

# The next number.
@a
BEGIN; SELECT MAX(no) FROM invoice FOR UPDATE
----
30

@b
UPDATE invoice SET v = 1 WHERE no = 10
----
ok 1

@b &
INSERT INTO invoice VALUES (31, 3, 310, 0)

@a
INSERT INTO invoice VALUES (40, 4, 400, 0); COMMIT

@b wait
----
ok 1

# A row that is inserted and not committed is waited for, by any key.
@a
BEGIN; INSERT INTO invoice VALUES (50, 5, 500, 0), (60, 6, 600, 0), (70, 7, 700, 0), (80, 8, 800, 0)

@b &
DELETE FROM invoice WHERE no = 50

@c &
SELECT no FROM invoice WHERE ref = 600 FOR UPDATE

@d &
UPDATE invoice SET v = 9 WHERE customer = 7

@e &
SELECT no FROM invoice WHERE no > 75 FOR SHARE

@f
SELECT no FROM invoice WHERE no = 50 FOR UPDATE NOWAIT
----
error 3572

@f
SELECT COUNT(*) FROM invoice WHERE no >= 50
----
0

@a
COMMIT

@b wait
----
ok 1

@c wait
----
60

@d wait
----
ok 1

@e wait
----
80

# Two may look for the same absent row. Then only one can insert it.
@a
BEGIN; SELECT no FROM invoice WHERE no = 15 FOR UPDATE
----

@b
BEGIN; SELECT no FROM invoice WHERE no = 15 FOR UPDATE
----

@a &
INSERT INTO invoice VALUES (15, 1, 150, 0)

@b
INSERT INTO invoice VALUES (15, 1, 151, 0)
----
error 1213

@a wait
----
ok 1

@a
ROLLBACK

# A range of a secondary index keeps out inserts, and rows that move in.
@a
BEGIN; SELECT no FROM invoice WHERE customer = 2 FOR UPDATE
----
20

@b &
INSERT INTO invoice VALUES (90, 2, 900, 0)

@c &
UPDATE invoice SET customer = 2 WHERE no = 80

@d
INSERT INTO invoice VALUES (95, 9, 950, 0)

@a
SELECT no FROM invoice WHERE customer = 2 FOR UPDATE; COMMIT
----
20

@b wait
----
ok 1

@c wait
----
ok 1

# Rows that the filter passed over cannot come to match it.
@a
BEGIN; SELECT COUNT(*) FROM invoice WHERE v = 7 FOR UPDATE
----
0

@b &
UPDATE invoice SET v = 7 WHERE no = 20

@a
COMMIT

@b wait
----
ok 1

# Archiving loses nothing, with a key or without.
CREATE TABLE event (at INT, v INT); CREATE TABLE archive (at INT, v INT); INSERT INTO event VALUES (1, 1), (2, 2), (9, 9)

@a
BEGIN; INSERT INTO archive SELECT * FROM event WHERE at < 5

@b &
INSERT INTO event VALUES (3, 3)

@c
SELECT COUNT(*) FROM event
----
3

@a
DELETE FROM event WHERE at < 5
----
ok 2

@a
COMMIT

@b wait
----
ok 1

SELECT SUM(v) FROM event UNION ALL SELECT SUM(v) FROM archive
----
12
3

# So does an aggregate, and the subquery of an UPDATE.
@a
BEGIN; INSERT INTO archive SELECT MAX(at), SUM(v) FROM event; UPDATE archive SET v = (SELECT COUNT(*) FROM invoice WHERE customer = 3) WHERE at = 1

@b &
UPDATE event SET v = 0

@c &
DELETE FROM invoice WHERE no = 31

@a
COMMIT

@b wait
----
ok 2

@c wait
----
ok 1

# Insert unless it is there.
CREATE TABLE tag (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9), KEY (name))

@a
BEGIN; INSERT INTO tag (name) SELECT 'x' FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM tag WHERE name = 'x')

@b &
INSERT INTO tag (name) SELECT 'x' FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM tag WHERE name = 'x')

@a
COMMIT

@b wait
----
ok 0

# READ COMMITTED locks only the rows that it selects.
@rc
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
BEGIN; UPDATE invoice SET v = 8 WHERE v = 7; INSERT INTO archive SELECT * FROM event

@b
INSERT INTO invoice VALUES (21, 2, 210, 7); UPDATE invoice SET v = 2 WHERE no = 10; DELETE FROM event

@rc
COMMIT

# It acts on a row as that is once it has the lock, wherever it has moved.
@a
BEGIN; UPDATE invoice SET v = v + 100 WHERE no IN (10, 21); UPDATE invoice SET no = 99 WHERE no = 20

@rc &
DELETE FROM invoice WHERE v BETWEEN 1 AND 8

@a
COMMIT

@rc wait
----
ok 1

@a
BEGIN; INSERT INTO invoice VALUES (5, 5, 5, 5)

@rc &
DELETE FROM invoice WHERE no = 5

@a
COMMIT

@rc wait
----
ok 1

# A DELETE also waits for rows that may come to match.
@a
BEGIN; UPDATE invoice SET customer = 77 WHERE no = 30; INSERT INTO invoice VALUES (6, 77, 6, 6)

@rc &
DELETE FROM invoice WHERE customer = 77

@a
COMMIT

@rc wait
----
ok 2

# SERIALIZABLE rules out write skew.
CREATE TABLE duty (doctor INT PRIMARY KEY, is_on INT); INSERT INTO duty VALUES (1, 1), (2, 1)

@a
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN; SELECT SUM(is_on) FROM duty
----
2

@s
SET SESSION transaction_isolation = 'SERIALIZABLE'; BEGIN; SELECT SUM(is_on) FROM duty
----
2

@a &
UPDATE duty SET is_on = 0 WHERE doctor = 1

@s
UPDATE duty SET is_on = 0 WHERE doctor = 2
----
error 1213

@a wait
----
ok 1

# A statement that is its own transaction needs no lock for that.
@s
SELECT SUM(is_on) FROM duty
----
2

@s &
BEGIN; SELECT is_on FROM duty WHERE doctor = 1

@a
COMMIT

@s wait
----
0

@s
COMMIT

# Workers take the next job each, in the order of an index.
CREATE TABLE job (id INT PRIMARY KEY, st INT, pr INT, KEY (st, pr)); INSERT INTO job VALUES (1, 0, 30), (2, 0, 10), (3, 0, 20), (4, 1, 0), (5, 0, 20)

@a
BEGIN; SELECT id FROM job WHERE st = 0 ORDER BY pr LIMIT 1 FOR UPDATE SKIP LOCKED
----
2

@b
BEGIN; SELECT j.id, j.pr + 1 FROM job j WHERE j.st = 0 AND pr > 0 ORDER BY j.pr, j.id LIMIT 1 FOR UPDATE SKIP LOCKED
----
3 | 21

@c
BEGIN; SELECT * FROM job WHERE st = 0 ORDER BY pr DESC LIMIT 1 FOR UPDATE SKIP LOCKED
----
1 | 0 | 30

@d
SELECT id FROM job WHERE st = 0 ORDER BY pr LIMIT 3 FOR UPDATE SKIP LOCKED
----
5

@a
ROLLBACK

@b
ROLLBACK

@c
ROLLBACK

# A LIMIT locks no further than it has read.
@a
BEGIN; UPDATE job SET pr = 11 WHERE st = 0 ORDER BY pr LIMIT 1; DELETE FROM duty ORDER BY doctor LIMIT 1

@b
UPDATE job SET pr = 31 WHERE id = 1; INSERT INTO duty VALUES (3, 0)

@a
ROLLBACK

# An upsert that waits for a unique value meets the row that then has it.
CREATE TABLE p (id INT PRIMARY KEY, u INT UNIQUE, n INT); INSERT INTO p VALUES (1, 1, 1)

@a
BEGIN; UPDATE p SET id = 2; INSERT INTO p VALUES (1, 7, 100)

@b &
REPLACE INTO p VALUES (5, 1, 9)

@a
COMMIT

@b wait
----
ok 2

@a
BEGIN; UPDATE p SET id = 6 WHERE id = 5

@b &
INSERT INTO p VALUES (8, 1, 0) ON DUPLICATE KEY UPDATE n = n + 1

@a
COMMIT

@b wait
----
ok 2

SELECT * FROM p ORDER BY id
----
1 | 7 | 100
6 | 1 | 10

# A child waits for a parent that is being inserted.
CREATE TABLE kid (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id))

@a
BEGIN; INSERT INTO p VALUES (20, 20, 20)

@b &
INSERT INTO kid VALUES (1, 20)

@a
COMMIT

@b wait
----
ok 1
