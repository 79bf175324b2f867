-- What 1.zip was filled with. The part before RESTART ran under --disable-capability CQ_CALENDAR_DURATION_V1.
CREATE DATABASE kept; USE kept;
CREATE TABLE readings (ts TIMESTAMP(3), meter VARCHAR(9) COLLATE utf8mb4_0900_ai_ci, kwh DECIMAL(8,3) DEFAULT 1.5 CHECK (kwh >= 0), PRIMARY KEY (ts, meter), KEY (meter(2)));
INSERT INTO readings VALUES ('2024-01-31 23:30:00.5', 'Café', 2), ('2024-02-01 06:00:00', 'shop', 3);
CREATE CQ fixed BEGIN SELECT SUM(kwh) AS kwh INTO fixed FROM readings GROUP BY time(1d) END; ALTER CQ fixed PAUSE;
-- RESTART
USE kept;
CREATE CQ monthly TIME ZONE 'Europe/Berlin' LATE DATA REPAIR BEGIN SELECT SUM(kwh) AS kwh INTO monthly FROM readings GROUP BY time(1mo) END;
REFRESH CQ monthly; ALTER CQ monthly PAUSE;
INSERT INTO readings (ts, meter) VALUES ('2024-02-02', 'late');
CREATE TABLE kinds (id INT AUTO_INCREMENT PRIMARY KEY, tiny TINYINT, big BIGINT UNSIGNED, x DOUBLE, f FLOAT, wide DECIMAL(40,5), d DATE, dt DATETIME(6), tm TIME,
  y YEAR, b BIT(8), e ENUM('a', 'b'), s SET('a', 'b'), raw VARBINARY(4), doc JSON, p POINT, twice INT AS (tiny * 2), UNIQUE KEY (wide));
INSERT INTO kinds (tiny, big, x, f, wide, d, dt, tm, y, b, e, s, raw, doc, p) VALUES (-3, 18446744073709551615, 0.1, 2.5, -1e30, '1969-12-31',
  '2024-02-29 01:02:03.000004', '-12:00:01', 2024, 65, 'b', 'a,b', 'xyz', '{"k": [1, null]}', POINT(1, 2));
CREATE TABLE log (kind INT, FOREIGN KEY (kind) REFERENCES kinds (id)); INSERT INTO log VALUES (1), (1);
CREATE TRIGGER logged AFTER INSERT ON kinds FOR EACH ROW INSERT INTO log VALUES (NEW.id);
CREATE VIEW meters AS SELECT meter FROM readings;
CREATE PROCEDURE logs() SELECT COUNT(*) FROM log;
CREATE USER clerk IDENTIFIED BY 'pw'; GRANT SELECT ON kept.meters TO clerk; GRANT SELECT ON kept.readings TO clerk;
