-- Every column type, every kind of object, and values that are awkward to quote.
SET time_zone = '+00:00';
CREATE TABLE sites (
  id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  code CHAR(3) NOT NULL,
  name VARCHAR(40) COLLATE utf8mb4_0900_ai_ci NOT NULL DEFAULT 'it''s \\ new' COMMENT 'what it''s called',
  active BOOLEAN NOT NULL DEFAULT TRUE,
  UNIQUE KEY by_code (code),
  KEY by_name (name(10), active) COMMENT 'for search'
) COMMENT 'Where the meters are';
CREATE TABLE readings (
  site INT UNSIGNED NOT NULL,
  ts TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  kwh DECIMAL(8,3) DEFAULT 1.5,
  wh BIGINT GENERATED ALWAYS AS (kwh * 1000) STORED,
  seen DATETIME DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  PRIMARY KEY (site, ts),
  KEY by_time (ts),
  CONSTRAINT positive CHECK (kwh >= 0),
  CONSTRAINT at_site FOREIGN KEY (site) REFERENCES sites (id) ON DELETE CASCADE
);
CREATE TABLE audit (site INT UNSIGNED NOT NULL, note VARCHAR(20), twice INT AS (site * 2) VIRTUAL, n INT DEFAULT (1 + 2), UNIQUE KEY one_each (site));
CREATE TABLE kinds (
  id INT PRIMARY KEY,
  i1 TINYINT, u1 TINYINT UNSIGNED, i2 SMALLINT, u2 SMALLINT UNSIGNED, i3 MEDIUMINT, u3 MEDIUMINT UNSIGNED,
  i4 INT DEFAULT -7, u4 INT UNSIGNED, i8 BIGINT, u8 BIGINT UNSIGNED, flag BOOLEAN,
  de DECIMAL(30,10), whole DECIMAL(10,0), fl FLOAT DEFAULT 0.5, db DOUBLE, b1 BIT(1) DEFAULT b'1', b12 BIT(12),
  d DATE DEFAULT '2020-02-29', dt DATETIME DEFAULT '2020-01-02 03:04:05', dt6 DATETIME(6), ts TIMESTAMP NULL, ts3 TIMESTAMP(3) NULL, t6 TIME(6), y YEAR,
  ch CHAR(5), vc VARCHAR(40) DEFAULT '', l1 VARCHAR(10) CHARACTER SET latin1, tt TINYTEXT, tx TEXT, mt MEDIUMTEXT, lt LONGTEXT,
  bi BINARY(3), vb VARBINARY(10), tb TINYBLOB, bl BLOB, mb MEDIUMBLOB, lb LONGBLOB,
  en ENUM('low', 'it''s', 'High') DEFAULT 'High', st SET('a', 'b', 'c') DEFAULT 'a,c', js JSON, pt POINT,
  t TIME DEFAULT '08:30:00', t3 TIME(3)
);
CREATE VIEW daily AS SELECT site, DATE(ts) AS day, SUM(kwh) AS kwh, MAX(kwh) AS peak FROM readings GROUP BY site, DATE(ts);
CREATE VIEW busy (place, kwh) AS SELECT s.code, d.kwh FROM sites s JOIN daily d ON d.site = s.id WHERE d.peak > 2;
CREATE TRIGGER noted AFTER INSERT ON sites FOR EACH ROW INSERT INTO audit (site, note) VALUES (NEW.id, 'added; now');
CREATE PROCEDURE total(IN which INT UNSIGNED, OUT amount DECIMAL(10,3)) READS SQL DATA COMMENT 'of one site'
BEGIN
  SELECT SUM(kwh) INTO amount FROM readings WHERE site = which;
END;
INSERT INTO sites (code, name) VALUES ('BER', 'Bäckerei'), ('NYC', 'Deli "24/7"');
INSERT INTO readings (site, ts, kwh, seen) VALUES
  (1, '2024-10-27 00:30:00.050', 1.25, '2024-11-01 00:00:00'), (1, '2024-10-27 01:30:00.050', 2.5, '2024-11-01 00:00:00'), (2, '2024-03-10 07:00:00', NULL, NULL);
INSERT INTO kinds VALUES
  (1, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, FALSE,
   -99999999999999999999.9999999999, -1, -1.5, -1.7976931348623157e308, b'0', b'0',
   '1000-01-01', '1000-01-01 00:00:00', '1000-01-01 00:00:00.000001', '1970-01-02 00:00:01', '2024-02-10 10:00:00.050', '-838:59:58.500000', 1901,
   '', '', '', '', '', '', '', x'000000', '', '', '', '', '', 'low', '', '[]', POINT(0, 0), '-00:00:01', '00:00:00'),
  (2, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, TRUE,
   0.0000000001, 9999999999, 1.25e10, 0.1, b'1', b'101000100111',
   '9999-12-31', '9999-12-31 23:59:59', '2024-02-29 12:34:56.789012', '2038-01-19 03:14:07', '2024-10-27 01:30:00.999', '12:34:56.000007', 2155,
   'añ€😀', 'a''b"c\\d\ne\rf\tg\0h\Zi%_', 'café €', 'NULL', '/* not */ -- a comment;', '\\N', '日本語',
   x'00FF27', x'5C000A0D1A2227', x'80', x'C328', x'FFFE', x'F09F', 'it''s', 'a,b,c', '{"a": [1, 2.5, null, true], "k\\"ey": "é\\n"}', POINT(1.5, -2), '838:59:59', '23:59:59.05');
INSERT INTO kinds (id) VALUES (3);
