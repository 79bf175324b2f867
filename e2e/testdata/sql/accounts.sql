# Where accounts differ from MySQL's, or reach what it lacks.

CREATE TABLE t (n INT PRIMARY KEY); CREATE TABLE u (n INT PRIMARY KEY); INSERT INTO t VALUES (1);
CREATE USER fay, fay@'127.0.0.1'; GRANT SELECT ON test.t TO fay; GRANT SELECT ON test.u TO fay@'127.0.0.1'

# An account has nothing of a namesake's with a wider host, even after it is dropped.
@fay login fay
SHOW TABLES FROM test
----
u

@fay
SELECT * FROM test.t
----
error 1142

DROP USER fay@'127.0.0.1'

@fay
SELECT * FROM test.t
----
error 1142

CREATE USER net@'10.1.2.3/8'
----
error 1525: 10.1.0.0/16

CREATE USER net@'10.0.0.0/255.0.255.0'
----
error 1525

# Granted roles are active, and so are theirs.
CREATE ROLE clerk, staff; GRANT UPDATE ON test.t TO staff; GRANT staff TO clerk; GRANT clerk TO staff, fay

@fay login fay
SUBMIT JOB UPDATE test.t SET n = 2

@fay until
SELECT STATUS FROM sys.COMPUTE_JOBS
----
COMPLETED

# A new account is not the one that had its name.
DROP USER fay; CREATE USER fay; GRANT ALL ON test.* TO fay; SELECT COUNT(*) FROM sys.COMPUTE_JOBS WHERE KIND = 'STATEMENT'
----
1

@fay
SUBMIT JOB DELETE FROM test.t
----
error 1045

@fay
SELECT * FROM test.t
----
error 1142

@newfay login fay
SELECT COUNT(*) FROM sys.COMPUTE_JOBS; SELECT COUNT(*) FROM information_schema.processlist
----
0
1

# What a procedure submits is its definer's.
@newfay
USE test; CREATE PROCEDURE later() BEGIN PREPARE s FROM 'SUBMIT JOB CREATE USER eve'; EXECUTE s; END

CALL later()

@newfay until
SELECT STATUS FROM sys.COMPUTE_JOBS
----
FAILED

# A dump keeps a definer other than root, and takes root@localhost for whichever root loads it.
@newfay
CREATE VIEW v AS SELECT n FROM t; SHOW CREATE VIEW v
----
v | CREATE ALGORITHM=UNDEFINED DEFINER=`fay`@`%` SQL SECURITY DEFINER VIEW `v` AS SELECT n FROM t | utf8mb4 | utf8mb4_0900_bin

CREATE DEFINER = `root`@`localhost` PROCEDURE loaded() SELECT CURRENT_USER()

CALL loaded()
----
root@%

# Who manages accounts cannot take over an administrator's, nor hand on what it lacks.
GRANT CREATE USER ON *.* TO fay WITH GRANT OPTION

@newfay
ALTER USER root IDENTIFIED BY 'mine'
----
error 1227

@newfay
REVOKE ALL, GRANT OPTION FROM root
----
error 1227

@newfay
GRANT BACKUP_ADMIN ON *.* TO fay
----
error 1227

# A temporary table gives no right to a view of its name.
CREATE USER tim; GRANT CREATE TEMPORARY TABLES ON test.* TO tim

@tim login tim
CREATE TEMPORARY TABLE test.later (n INT)

CREATE VIEW later AS SELECT n FROM t

@tim
SELECT COUNT(*) FROM test.later
----
0
