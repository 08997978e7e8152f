SELECT c.country, count(*), sum(o.total)
FROM shop.orders o JOIN crm.customers c ON c.id = o.customer_id
WHERE o.placed >= date '2024-01-01' AND c.country <> 'XX'
GROUP BY 1 ORDER BY 3 DESC LIMIT 10
