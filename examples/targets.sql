SELECT t.country, t.target, sum(o.total) AS sold, sum(o.total) >= t.target AS met
FROM sheets.targets t
JOIN crm.customers c ON c.country = t.country
JOIN shop.orders o ON o.customer_id = c.id AND o.placed >= t.agreed
GROUP BY 1, 2 ORDER BY 1
