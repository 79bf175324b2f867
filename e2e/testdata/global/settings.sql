CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE logins (who VARCHAR(99)); CREATE USER ann; GRANT ALL ON test.* TO ann;
SET GLOBAL init_connect = 'SET @greeted = 1; INSERT INTO test.logins VALUES (CURRENT_USER())'

@ann login ann
USE test; SELECT @greeted, who FROM logins
----
1 | ann@%

@admin
SELECT @greeted
----
NULL

@ann
BEGIN; INSERT INTO t VALUES (1)

SET GLOBAL init_connect = '', GLOBAL read_only = ON

@ann
COMMIT
----
error 1290

@ann
INSERT INTO t VALUES (2)
----
error 1290

@ann
DROP TABLE t
----
error 1290

@ann
CREATE TEMPORARY TABLE scratch (id INT PRIMARY KEY); INSERT INTO scratch VALUES (1); UPDATE scratch SET id = 2; SELECT COUNT(*) FROM t
----
0

INSERT INTO t VALUES (3); SET GLOBAL read_only = OFF; SET GLOBAL super_read_only = ON; SELECT @@read_only, @@super_read_only
----
1 | 1

DELETE FROM t
----
error 1290

CREATE USER bob
----
error 1290

SET GLOBAL read_only = OFF; SELECT @@read_only, @@super_read_only
----
0 | 0

@ann
DELETE FROM t
----
ok 1

SET GLOBAL local_infile = OFF; LOAD DATA LOCAL INFILE 'testdata/global/settings.sql' INTO TABLE t
----
error 3948
