# An account statement names exactly one account.

CREATE TABLE t (n INT PRIMARY KEY); CREATE TABLE u (n INT PRIMARY KEY); CREATE USER fay@'%' IDENTIFIED BY 'wide'; CREATE ROLE clerk, staff; GRANT SELECT ON test.t TO fay

DROP USER fay@'10.1.2.3'
----
error 1396

GRANT SELECT ON test.u TO fay@'10.1.2.3'
----
error 1410

REVOKE SELECT ON test.t FROM fay@localhost
----
error 1147

ALTER USER fay@localhost IDENTIFIED BY 'x'
----
error 1396

GRANT clerk TO fay@localhost
----
error 3523

GRANT clerk@localhost TO fay
----
error 3523

SHOW GRANTS FOR fay@localhost
----
error 1141

REVOKE SELECT ON test.* FROM fay
----
error 1141

REVOKE SELECT ON test.u FROM fay
----
error 1147

DROP USER IF EXISTS fay@localhost; REVOKE IF EXISTS SELECT ON test.u FROM fay, fay@localhost IGNORE UNKNOWN USER; SHOW GRANTS FOR fay
----
GRANT USAGE ON *.* TO `fay`@`%`
GRANT SELECT ON `test`.`t` TO `fay`@`%`

# One that fails for an account changes none.
DROP USER fay, nobody
----
error 1396

# A session has the privileges of its own account, and not those of a wider one.
CREATE USER fay@'127.0.0.1' IDENTIFIED BY 'near'; GRANT SELECT ON test.u TO fay@'127.0.0.1'; SHOW GRANTS FOR fay@'127.0.0.1'
----
GRANT USAGE ON *.* TO `fay`@`127.0.0.1`
GRANT SELECT ON `test`.`u` TO `fay`@`127.0.0.1`

@fay login fay near
SELECT CURRENT_USER(), COUNT(*) FROM test.u
----
fay@127.0.0.1 | 0

DROP USER fay@'127.0.0.1'

# A host ignores case.
CREATE USER gil@'Example.ORG' ATTRIBUTE '{"a": 1}'; GRANT SELECT ON test.t TO gil@'EXAMPLE.org'; SELECT host FROM mysql.user WHERE user = 'gil'; DROP USER gil@'example.Org'
----
example.org

# Networks: CIDR comes before a netmask, and that before a pattern.
CREATE USER net@'10.0.0.0/8', net@'127.0.1.0/255.255.255.0', net@'127.%'

@net login net
SELECT CURRENT_USER()
----
net@127.%

CREATE USER net@'127.0.0.0/255.255.0.0'

@net login net
SELECT CURRENT_USER()
----
net@127.0.0.0/255.255.0.0

CREATE USER net@'127.0.0.0/8'; GRANT SELECT ON test.t TO net@'127.0.0.0/8'

@net login net
SELECT CURRENT_USER(), COUNT(*) FROM test.t
----
net@127.0.0.0/8 | 0

@net
SELECT DISTINCT user FROM information_schema.processlist
----
net

# Privileges on single tables: a join reads one and changes the other, and a foreign key needs none on its parent.
CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES parent (id)); INSERT INTO parent VALUES (1);
GRANT UPDATE, DELETE ON test.u TO fay; GRANT INSERT ON test.child TO fay

@fay login fay wide
USE test; INSERT INTO child VALUES (1); UPDATE u, t SET u.n = t.n

@fay
DELETE u FROM u JOIN t WHERE u.n = t.n
----
error 1142

@fay
DELETE t FROM u, t
----
error 1142

@fay
UPDATE u AS x, t SET x.n = 1 WHERE x.n = t.n
----
error 1143

# Who may only read locks nothing by way of a derived table.
INSERT INTO t VALUES (1)

@fay
BEGIN; SELECT n FROM (SELECT n FROM t LIMIT 1) d FOR UPDATE
----
1

SELECT n FROM t FOR UPDATE NOWAIT
----
1

@fay
COMMIT

DROP USER fay, clerk, staff, net@'10.0.0.0/8', net@'127.0.1.0/255.255.255.0', net@'127.%', net@'127.0.0.0/255.255.0.0', net@'127.0.0.0/8'

CREATE TABLE partly (n INT); CREATE USER gus; GRANT SELECT ON test.partly TO gus; GRANT INSERT ON test.* TO gus

REVOKE DELETE ON test.partly FROM gus
----
error 1147

REVOKE DELETE ON test.* FROM gus
----
error 1141

REVOKE ALL ON test.* FROM gus; DROP USER gus

CREATE PROCEDURE partly() SELECT 1

CREATE USER gus; GRANT EXECUTE ON PROCEDURE test.partly TO gus

REVOKE ALTER ROUTINE ON PROCEDURE test.partly FROM gus
----
error 1403

DROP USER gus
