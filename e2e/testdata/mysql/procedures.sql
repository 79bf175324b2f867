# Stored procedures.

CREATE TABLE t (id INT PRIMARY KEY, n INT, name VARCHAR(10));
INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c')

CREATE PROCEDURE loops(upto INT, OUT total BIGINT, INOUT trace TEXT)
BEGIN
  DECLARE i, seen INT DEFAULT upto - upto;
  SET total = 0;
  counting: WHILE i < upto DO
    SET i = i + 1, trace = CONCAT(trace, i);
    IF i = 2 THEN ITERATE counting; ELSEIF i > 3 THEN LEAVE counting; END IF;
    SELECT n INTO seen FROM t WHERE id = i;
    SET total = total + seen;
  END WHILE;
  again: REPEAT
    BEGIN
      DECLARE i INT DEFAULT 7;
      SET trace = CONCAT(trace, '-', i);
    END;
    SET i = i - 1;
    IF i = 3 THEN ITERATE again; END IF;
  UNTIL i <= 3 END REPEAT;
  CASE i WHEN 1 THEN SET trace = CONCAT(trace, ' one'); WHEN 2 THEN SET trace = CONCAT(trace, ' two'); END CASE;
END

SET @trace = '>'; CALL loops(9, @total, @trace); SELECT @total, @trace
----
40 | >1234-7-7 two

CALL loops(0, @total, @trace)
----
error 1339

CALL loops(1, 2, @trace)
----
error 1414

CALL loops(1)
----
error 1318

CALL missing()
----
error 1305

# Variables in every clause, and a result for each SELECT.
CREATE PROCEDURE clauses(k INT, label VARCHAR(10))
BEGIN
  UPDATE t SET n = n + k, name = label WHERE id BETWEEN k AND k + 1 AND name NOT LIKE label;
  SELECT ROW_COUNT(), k, SUBSTRING(label FROM k FOR 9);
  INSERT INTO t VALUES (k, 0, label) ON DUPLICATE KEY UPDATE n = n * k;
  SELECT a.id, CASE WHEN a.id = k THEN label ELSE '' END, a.n FROM t a JOIN t b ON b.id = a.id + k - 2 ORDER BY a.id * -k LIMIT k;
  SELECT SUM(n) + k FROM t GROUP BY id > k HAVING COUNT(*) = k ORDER BY k;
END

CALL clauses(2, 'new')
----
2 | 2 | ew
3 |  | 32
2 | new | 44
56

CREATE PROCEDURE typed()
BEGIN
  DECLARE i TINYINT DEFAULT 2.5;
  DECLARE d DECIMAL(5, 2) DEFAULT 1.005;
  DECLARE day DATE DEFAULT '2024-02-28';
  DECLARE e ENUM('x', 'y') DEFAULT 'y';
  DECLARE s VARCHAR(3) DEFAULT e;
  DECLARE unset INT;
  SELECT i, d * 2, DATEDIFF(day, '2024-02-01'), e, s, unset IS NULL;
  BEGIN
    DECLARE CONTINUE HANDLER FOR 1264, 1406 SET @refused = @refused + 1;
    SET @refused = 0;
    SET i = 300;
    SET s = 'long';
  END;
  SELECT @refused, i;
END

CALL typed()
----
3 | 2.02 | 27 | y | y | 1
2 | NULL

CREATE PROCEDURE walk(OUT listed TEXT)
BEGIN
  DECLARE done BOOL DEFAULT FALSE;
  DECLARE one VARCHAR(10);
  DECLARE least_id INT DEFAULT 0;
  DECLARE rest CURSOR FOR SELECT CONCAT(id, name) FROM t WHERE id > least_id ORDER BY id;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
  SET listed = '';
  WHILE least_id < 2 DO
    OPEN rest;
    reading: LOOP
      FETCH rest INTO one;
      IF done THEN LEAVE reading; END IF;
      SET listed = CONCAT(listed, one, ' ');
    END LOOP;
    CLOSE rest;
    SET least_id = least_id + 1, done = FALSE;
  END WHILE;
  SELECT name INTO one FROM t WHERE id = 99;
  SET listed = CONCAT(listed, done, one);
END

CALL walk(@listed); SELECT @listed
----
1a 2new 3new 2new 3new 13new

CREATE PROCEDURE past_the_end()
BEGIN
  DECLARE x INT;
  DECLARE nothing CURSOR FOR SELECT id FROM t WHERE FALSE;
  OPEN nothing;
  FETCH nothing INTO x;
END

CALL past_the_end()
----
error 1329

CREATE PROCEDURE too_many() SELECT id INTO @id FROM t

CALL too_many()
----
error 1172

# The innermost block's closest handler runs, and an error in a handler goes further out.
CREATE PROCEDURE handlers()
BEGIN
  DECLARE trace TEXT DEFAULT '';
  DECLARE duplicate_key CONDITION FOR 1062;
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET trace = CONCAT(trace, ' outer');
  BEGIN
    DECLARE CONTINUE HANDLER FOR SQLSTATE '23000' SET trace = CONCAT(trace, ' state');
    DECLARE CONTINUE HANDLER FOR duplicate_key SET trace = CONCAT(trace, ' number');
    DECLARE CONTINUE HANDLER FOR SQLWARNING SET trace = CONCAT(trace, ' warning');
    DECLARE EXIT HANDLER FOR 1146 BEGIN SET trace = CONCAT(trace, ' exit'); SELECT nothing; SET trace = CONCAT(trace, ' end'); END;
    INSERT INTO t VALUES (1, 1, '');
    INSERT INTO t VALUES (NULL, 1, '');
    SIGNAL SQLSTATE '01000';
    IF (SELECT id FROM t) THEN SET trace = 'then'; ELSE SET trace = 'else'; END IF;
    DELETE FROM missing;
    SET trace = 'not reached';
  END;
  SELECT trace;
END

CALL handlers()
----
 number state warning outer exit outer end

CREATE PROCEDURE transfer(amount INT)
BEGIN
  DECLARE message VARCHAR(50) DEFAULT CONCAT('cannot move ', amount);
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; RESIGNAL; END;
  START TRANSACTION;
  UPDATE t SET n = n + amount WHERE id = 2;
  UPDATE t SET n = n - amount WHERE id = 1;
  IF (SELECT n FROM t WHERE id = 1) < 0 THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = message, MYSQL_ERRNO = 30001;
  END IF;
  COMMIT;
END

CALL transfer(4)

CALL transfer(7)
----
error 30001: cannot move 7

@other
SELECT n FROM t WHERE id < 3 ORDER BY id
----
6
48

# Parameters of the same name are different variables.
CREATE PROCEDURE twice(INOUT x INT) SET x = x * 2

CREATE PROCEDURE nested(x INT) BEGIN DECLARE y INT DEFAULT x + 1; CALL twice(y); CALL twice(y); SELECT x, y; END

CALL nested(1); PREPARE p FROM 'CALL nested(?)'; SET @x = 2; EXECUTE p USING @x
----
1 | 8
2 | 12

CREATE PROCEDURE dynamic_sql(name_of_table TEXT)
BEGIN
  CREATE TEMPORARY TABLE made (a INT);
  INSERT INTO made VALUES (1), (2);
  SET @text = CONCAT('SELECT COUNT(*) FROM ', name_of_table);
  PREPARE counting FROM @text;
  EXECUTE counting;
  DEALLOCATE PREPARE counting;
END

CALL dynamic_sql('made')
----
2

CREATE PROCEDURE ping() CALL pong()

CREATE PROCEDURE pong() CALL ping()

CALL ping()
----
error 1456

CREATE TABLE log (n INT)

CREATE PROCEDURE note(n INT) BEGIN DECLARE i INT DEFAULT 0; WHILE i < 2 DO INSERT INTO log VALUES (n + i); SET i = i + 1; END WHILE; END

CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW CALL note(NEW.n)

INSERT INTO t VALUES (4, 40, 'd'), (5, 50, 'e')
----
ok 2

INSERT INTO t VALUES (6, 60, 'f'), (1, 0, '')
----
error 1062

SELECT n FROM log ORDER BY n
----
40
41
50
51

CREATE PROCEDURE bad() BEGIN LEAVE nowhere; END
----
error 1308

CREATE PROCEDURE bad() BEGIN DECLARE a INT; DECLARE a INT; END
----
error 1331

CREATE PROCEDURE bad() SELECT 1 INTO nothing
----
error 1327

SELECT ROUTINE_DEFINITION FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = 'test' AND ROUTINE_NAME = 'twice'
----
SET x = x * 2
