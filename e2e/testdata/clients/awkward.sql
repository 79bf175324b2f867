-- What is hard to dump, on top of schema.sql.
CREATE TABLE `odd ``name` (
  `select` INT NOT NULL AUTO_INCREMENT, `größe` VARCHAR(10) CHARACTER SET ascii DEFAULT 'a"b', parent INT,
  big DOUBLE DEFAULT 1e100, small FLOAT, raw VARBINARY(4) DEFAULT 'ab', hidden INT DEFAULT 4, note TEXT DEFAULT ('none'),
  at DATETIME(6) DEFAULT '2020-01-01 00:00:00.5' ON UPDATE CURRENT_TIMESTAMP(6), id CHAR(36) DEFAULT (UUID()),
  PRIMARY KEY (`select`), KEY by_parent (parent), KEY by_note (note(5)),
  CONSTRAINT own_parent FOREIGN KEY (parent) REFERENCES `odd ``name` (`select`) ON DELETE SET NULL
) AUTO_INCREMENT = 100 COLLATE utf8mb4_0900_ai_ci COMMENT 'it''s \\ odd';
SET foreign_key_checks = 0;
INSERT INTO `odd ``name` (`select`, parent, big, small, hidden, id) VALUES (1, 2, 2.2250738585072014e-308, 1e-7, 5, 'x'), (2, NULL, 123456789012345680, -0.1, NULL, 'y');
SET foreign_key_checks = 1;
CREATE TABLE keyless (a INT, b VARCHAR(5), CONSTRAINT known CHECK (b IN ('it''s', 'x'))) CHARACTER SET latin1;
INSERT INTO keyless VALUES (1, 'x'), (1, 'x'), (NULL, NULL);
CREATE TABLE nothing (a INT PRIMARY KEY);
CREATE SQL SECURITY INVOKER VIEW a_view_of_views AS SELECT * /* all */ FROM busy -- of it
WHERE place <> 'it''s';
CREATE VIEW monthly AS SELECT DATE_FORMAT(ts, '%Y-%m') AS month, COUNT(*) AS n, CASE WHEN AVG(kwh) > 1 THEN 'high' ELSE 'low' END AS level
FROM readings LEFT JOIN sites ON id = site WHERE ts > '2020-01-01' + INTERVAL 1 DAY GROUP BY month;
CREATE TRIGGER shout BEFORE INSERT ON sites FOR EACH ROW
BEGIN
  -- Codes are in capitals.
  SET NEW.code = UPPER(NEW.code);
  SET NEW.name = CONCAT(NEW.name, '!');
END;
SET @mode = @@sql_mode, sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT';
CREATE VIEW ansi AS SELECT "code" || '!' AS "loud" FROM "sites";
SET sql_mode = @mode;
USE information_schema;
CREATE VIEW dumped.elsewhere AS WITH named AS (SELECT SCHEMA_NAME FROM SCHEMATA) SELECT COUNT(*) > 0 AS seen FROM named;
USE dumped;
CREATE TRIGGER dumped.ask BEFORE INSERT ON dumped.sites FOR EACH ROW PRECEDES shout SET NEW.name = CONCAT(NEW.name, '?');
CREATE PROCEDURE dumped.greet(who VARCHAR(9)) BEGIN /* a comment; */ DECLARE text VARCHAR(20) DEFAULT 'it''s '; SELECT CONCAT(text, who); END;
