-- pricing summary
SELECT l_returned, l_status, SUM(l_quantity), SUM(l_price), SUM(l_price * (1 - l_discount)), SUM(l_price * (1 - l_discount) * (1 + l_tax)),
	AVG(l_quantity), AVG(l_price), AVG(l_discount), COUNT(*)
FROM line WHERE l_shipped <= DATE '2018-12-01' - INTERVAL 90 DAY GROUP BY l_returned, l_status ORDER BY l_returned, l_status;
-- cheapest supplier
SELECT s_balance, s_name, n_name, p_key, p_maker, s_address, s_phone FROM part, supplier, offer, nation, region
WHERE p_key = f_part AND s_key = f_supplier AND p_size = 15 AND p_type LIKE '%brass' AND s_nation = n_key AND n_region = r_key AND r_name = 'region 3'
	AND f_cost = (SELECT MIN(f_cost) FROM offer, supplier, nation, region
		WHERE p_key = f_part AND s_key = f_supplier AND s_nation = n_key AND n_region = r_key AND r_name = 'region 3')
ORDER BY s_balance DESC, n_name, s_name, p_key LIMIT 100;
-- orders yet to ship
SELECT l_order, SUM(l_price * (1 - l_discount)) AS revenue, o_date FROM customer, orders, line
WHERE c_segment = 'homes' AND c_key = o_customer AND l_order = o_key AND o_date < '2015-03-15' AND l_shipped > '2015-03-15'
GROUP BY l_order, o_date ORDER BY revenue DESC, o_date, l_order LIMIT 10;
-- late orders by priority
SELECT o_priority, COUNT(*) FROM orders WHERE o_date >= '2013-07-01' AND o_date < DATE '2013-07-01' + INTERVAL 3 MONTH
	AND EXISTS (SELECT * FROM line WHERE l_order = o_key AND l_promised < l_received) GROUP BY o_priority ORDER BY o_priority;
-- local revenue
SELECT n_name, SUM(l_price * (1 - l_discount)) AS revenue FROM customer, orders, line, supplier, nation, region
WHERE c_key = o_customer AND l_order = o_key AND l_supplier = s_key AND c_nation = s_nation AND s_nation = n_key AND n_region = r_key
	AND r_name = 'region 2' AND o_date >= '2014-01-01' AND o_date < '2015-01-01' GROUP BY n_name ORDER BY revenue DESC;
-- cost of discounts
SELECT SUM(l_price * l_discount) FROM line
WHERE l_shipped >= '2014-01-01' AND l_shipped < '2015-01-01' AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24;
-- trade between two nations
SELECT seller, buyer, year, SUM(volume) FROM (
	SELECT a.n_name AS seller, b.n_name AS buyer, EXTRACT(YEAR FROM l_shipped) AS year, l_price * (1 - l_discount) AS volume
	FROM supplier, line, orders, customer, nation a, nation b
	WHERE s_key = l_supplier AND o_key = l_order AND c_key = o_customer AND s_nation = a.n_key AND c_nation = b.n_key
		AND (a.n_name = 'nation 6' AND b.n_name = 'nation 7' OR a.n_name = 'nation 7' AND b.n_name = 'nation 6')
		AND l_shipped BETWEEN '2015-01-01' AND '2016-12-31') trade
GROUP BY seller, buyer, year ORDER BY seller, buyer, year;
-- market share
SELECT year, SUM(CASE WHEN seller = 'nation 1' THEN volume ELSE 0 END) / SUM(volume) FROM (
	SELECT EXTRACT(YEAR FROM o_date) AS year, l_price * (1 - l_discount) AS volume, b.n_name AS seller
	FROM part, supplier, line, orders, customer, nation a, nation b, region
	WHERE p_key = l_part AND s_key = l_supplier AND l_order = o_key AND o_customer = c_key AND c_nation = a.n_key AND a.n_region = r_key
		AND r_name = 'region 1' AND s_nation = b.n_key AND o_date BETWEEN '2015-01-01' AND '2016-12-31' AND p_type = 'cheap cast steel') sales
GROUP BY year ORDER BY year;
-- profit on a kind of part
SELECT n_name, year, SUM(amount) FROM (
	SELECT n_name, EXTRACT(YEAR FROM o_date) AS year, l_price * (1 - l_discount) - f_cost * l_quantity AS amount
	FROM part, supplier, line, offer, orders, nation
	WHERE s_key = l_supplier AND f_supplier = l_supplier AND f_part = l_part AND p_key = l_part AND o_key = l_order AND s_nation = n_key
		AND p_name LIKE '%green%') profit
GROUP BY n_name, year ORDER BY n_name, year DESC;
-- returns by customer
SELECT c_key, c_name, SUM(l_price * (1 - l_discount)) AS revenue, c_balance, n_name, c_address, c_phone, c_note FROM customer, orders, line, nation
WHERE c_key = o_customer AND l_order = o_key AND o_date >= '2013-10-01' AND o_date < '2014-01-01' AND l_returned = 'R' AND c_nation = n_key
GROUP BY c_key, c_name, c_balance, c_phone, n_name, c_address, c_note ORDER BY revenue DESC, c_key LIMIT 20;
-- important stock
SELECT f_part, SUM(f_cost * f_stock) AS worth FROM offer, supplier, nation WHERE f_supplier = s_key AND s_nation = n_key AND n_name = 'nation 7'
GROUP BY f_part HAVING SUM(f_cost * f_stock) > (
	SELECT SUM(f_cost * f_stock) * 0.001 FROM offer, supplier, nation WHERE f_supplier = s_key AND s_nation = n_key AND n_name = 'nation 7')
ORDER BY worth DESC, f_part;
-- late deliveries by mode
SELECT l_mode, SUM(CASE WHEN o_priority = '1-urgent' OR o_priority = '2-high' THEN 1 ELSE 0 END),
	SUM(CASE WHEN o_priority <> '1-urgent' AND o_priority <> '2-high' THEN 1 ELSE 0 END)
FROM orders, line WHERE o_key = l_order AND l_mode IN ('mail', 'ship') AND l_promised < l_received AND l_shipped < l_promised
	AND l_received >= '2014-01-01' AND l_received < '2015-01-01' GROUP BY l_mode ORDER BY l_mode;
-- orders for each customer
SELECT placed, COUNT(*) AS n FROM (
	SELECT c_key, COUNT(o_key) AS placed FROM customer LEFT JOIN orders ON c_key = o_customer AND o_note NOT LIKE '%urgent%late%' GROUP BY c_key) counts
GROUP BY placed ORDER BY n DESC, placed DESC;
-- effect of a promotion
SELECT 100.00 * SUM(CASE WHEN p_type LIKE 'promo%' THEN l_price * (1 - l_discount) ELSE 0 END) / SUM(l_price * (1 - l_discount))
FROM line, part WHERE l_part = p_key AND l_shipped >= '2015-09-01' AND l_shipped < '2015-10-01';
-- top supplier
WITH revenue AS (SELECT l_supplier, SUM(l_price * (1 - l_discount)) AS total FROM line
	WHERE l_shipped >= '2016-01-01' AND l_shipped < '2016-04-01' GROUP BY l_supplier)
SELECT s_key, s_name, s_address, s_phone, total FROM supplier, revenue WHERE s_key = l_supplier AND total = (SELECT MAX(total) FROM revenue) ORDER BY s_key;
-- suppliers for each kind of part
SELECT p_brand, p_type, p_size, COUNT(DISTINCT f_supplier) AS n FROM offer, part
WHERE p_key = f_part AND p_brand <> 'brand 4 5' AND p_type NOT LIKE 'medium polished%' AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
	AND f_supplier NOT IN (SELECT s_key FROM supplier WHERE s_note LIKE '%late%late%late%')
GROUP BY p_brand, p_type, p_size ORDER BY n DESC, p_brand, p_type, p_size;
-- small orders
SELECT SUM(l_price) / 7.0 FROM line, part WHERE p_key = l_part AND p_brand = 'brand 2 3' AND p_box = 'm box'
	AND l_quantity < (SELECT 0.2 * AVG(l_quantity) FROM line WHERE l_part = p_key);
-- large orders
SELECT c_name, c_key, o_key, o_date, o_total, SUM(l_quantity) FROM customer, orders, line
WHERE o_key IN (SELECT l_order FROM line GROUP BY l_order HAVING SUM(l_quantity) > 300) AND c_key = o_customer AND o_key = l_order
GROUP BY c_name, c_key, o_key, o_date, o_total ORDER BY o_total DESC, o_date LIMIT 100;
-- discounted revenue
SELECT SUM(l_price * (1 - l_discount)) FROM line, part
WHERE p_key = l_part AND p_brand = 'brand 1 2' AND p_box IN ('s case', 's box', 's pack', 's bag') AND l_quantity BETWEEN 1 AND 11
		AND p_size BETWEEN 1 AND 5 AND l_mode IN ('air', 'express') AND l_handling = 'by-hand'
	OR p_key = l_part AND p_brand = 'brand 2 3' AND p_box IN ('m case', 'm box', 'm pack', 'm bag') AND l_quantity BETWEEN 10 AND 20
		AND p_size BETWEEN 1 AND 10 AND l_mode IN ('air', 'express') AND l_handling = 'by-hand'
	OR p_key = l_part AND p_brand = 'brand 3 4' AND p_box IN ('l case', 'l box', 'l pack', 'l bag') AND l_quantity BETWEEN 20 AND 30
		AND p_size BETWEEN 1 AND 15 AND l_mode IN ('air', 'express') AND l_handling = 'by-hand';
-- excess stock
SELECT s_name, s_address FROM supplier, nation WHERE s_nation = n_key AND n_name = 'nation 3' AND s_key IN (
	SELECT f_supplier FROM offer WHERE f_part IN (SELECT p_key FROM part WHERE p_name LIKE 'fern%') AND f_stock > (
		SELECT 0.5 * SUM(l_quantity) FROM line WHERE l_part = f_part AND l_supplier = f_supplier AND l_shipped >= '2014-01-01' AND l_shipped < '2015-01-01'))
ORDER BY s_name;
-- suppliers who kept orders waiting
SELECT s_name, COUNT(*) AS waits FROM supplier, line a, orders, nation
WHERE s_key = a.l_supplier AND o_key = a.l_order AND o_status = 'F' AND a.l_received > a.l_promised AND s_nation = n_key AND n_name = 'nation 20'
	AND EXISTS (SELECT * FROM line b WHERE b.l_order = a.l_order AND b.l_supplier <> a.l_supplier)
	AND NOT EXISTS (SELECT * FROM line c WHERE c.l_order = a.l_order AND c.l_supplier <> a.l_supplier AND c.l_received > c.l_promised)
GROUP BY s_name ORDER BY waits DESC, s_name LIMIT 100;
-- customers who have not ordered
SELECT code, COUNT(*), SUM(c_balance) FROM (
	SELECT SUBSTRING(c_phone, 1, 2) AS code, c_balance FROM customer
	WHERE SUBSTRING(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17') AND NOT EXISTS (SELECT * FROM orders WHERE o_customer = c_key)
		AND c_balance > (SELECT AVG(c_balance) FROM customer WHERE c_balance > 0 AND SUBSTRING(c_phone, 1, 2) IN ('13', '31', '23', '29', '30', '18', '17'))) idle
GROUP BY code ORDER BY code;
