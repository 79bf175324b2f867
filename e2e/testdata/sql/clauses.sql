# An invisible index is read by no plan, and shows as it was written.

CREATE TABLE t (id INT PRIMARY KEY, n INT, m INT, KEY n (n) INVISIBLE, UNIQUE KEY m (m) INVISIBLE) COLLATE utf8mb4_0900_bin; SHOW CREATE TABLE t
----
t | CREATE TABLE `t` (
  `id` int NOT NULL,
  `n` int,
  `m` int,
  PRIMARY KEY (`id`),
  KEY `n` (`n`) /*!80000 INVISIBLE */,
  UNIQUE KEY `m` (`m`) /*!80000 INVISIBLE */
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin

# The rows come in the order of the index only if that is read.
INSERT INTO t VALUES (1, 3, 3), (2, 2, 2), (3, 1, 1)

SELECT id FROM t WHERE n BETWEEN 1 AND 2
----
2
3

SELECT id FROM t WHERE n BETWEEN 1 AND 2
----
2
3

SELECT id FROM t WHERE n BETWEEN 1 AND 2
----
2
3

ALTER TABLE t ALTER INDEX n VISIBLE; SELECT id FROM t WHERE n BETWEEN 1 AND 2
----
3
2

# What would matter, and cannot be done, is refused by name.
CREATE TABLE r (n INT) ENCRYPTION = 'Y'
----
error 1235: ENCRYPTION

ALTER TABLE t COMMENT 'x', ENCRYPTION 'y'
----
error 1235: ENCRYPTION

CREATE DATABASE r DEFAULT ENCRYPTION 'Y'
----
error 1235: ENCRYPTION

CREATE PROCEDURE r() BEGIN SELECT 1; CREATE TEMPORARY TABLE r (n INT) ENGINE BLACKHOLE; END
----
error 1286: BLACKHOLE

CREATE TABLE IF NOT EXISTS test.r (n INT) DATA DIRECTORY = '/x'
----
error 1235: DATA DIRECTORY

CREATE TABLE r (n INT) CONNECTION 'elsewhere'
----
error 1235: CONNECTION

CREATE TABLE r (n INT) UNION = (t)
----
error 1235: UNION

CREATE TABLE r (n INT) WITH SYSTEM VERSIONING
----
error 1235: SYSTEM VERSIONING

CREATE TABLE r (n INT, KEY (n), m INT UNIQUE KEY INVISIBLE)
----
error 1235: Invisible columns

ALTER TABLE t DISCARD TABLESPACE
----
error 1235: DISCARD

ALTER IGNORE TABLE t ADD UNIQUE (n)
----
error 1235: ALTER IGNORE

ALTER TABLE t ADD KEY (n), LOCK = NONE
----
error 1845: LOCK=NONE

SELECT /*+ SET_VAR(time_zone = '+03:00') */ NOW()
----
error 1235: SET_VAR

ALTER USER root IDENTIFIED BY '' WITH MAX_USER_CONNECTIONS 1
----
error 1235: limits

GRANT PROXY ON root TO root
----
error 1235: PROXY

GRANT AUDIT_ADMIN ON *.* TO root
----
error 1235: AUDIT_ADMIN

CREATE SPATIAL REFERENCE SYSTEM 9000 NAME 'x' DEFINITION 'y'
----
error 1235: SPATIAL

BINLOG 'x'
----
error 1235: Binary logs

FLUSH STATUS
----
error 1235: STATUS

CALL p() AS OF 'x'
----
error 1235: AS OF
