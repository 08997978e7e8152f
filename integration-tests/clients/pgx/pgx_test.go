// Go's pgx against the gateway. test_other_drivers.py runs this.
package pgx_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var url = flag.String("url", "", "the gateway")
var ctx = context.Background()

func expect(t *testing.T, actual, expected any) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("expected %#v, got %#v", expected, actual)
	}
}

func sqlstate(err error) string {
	var refusal *pgconn.PgError
	if errors.As(err, &refusal) {
		return refusal.Code
	}
	return ""
}

func connect(t *testing.T) *pgx.Conn {
	db, err := pgx.Connect(ctx, *url)
	expect(t, err, nil)
	t.Cleanup(func() { db.Close(ctx) })
	return db
}

func TestEveryWayOfSendingAQuery(t *testing.T) {
	type order struct {
		ID     int64
		Price  float64
		Photo  []byte
		Placed time.Time
		Name   string
		Tags   []int32
	}
	const sql = `SELECT o.id, p.price, p.photo, o.placed, c.name, ARRAY[c.id, p.id]
		FROM shop.orders o JOIN shop.products p ON p.id = o.product_id JOIN crm.customers c ON c.id = o.customer_id
		WHERE o.id = ANY ($1) AND c.name = $2 AND c.joined < $3`
	db := connect(t)
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe,
		pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		rows, _ := db.Query(ctx, sql, mode, []int64{1, 3}, "Ada", time.Now())
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[order])
		expect(t, err, nil)
		placed := time.Date(2024, 1, 15, 9, 30, 0, 0, time.UTC)
		expect(t, found, []order{{1, 19.9, []byte{0, 255, 16}, placed, "Ada", []int32{1, 1}}})
	}
}

func TestBatchStopsAtItsFirstError(t *testing.T) {
	db, batch := connect(t), &pgx.Batch{}
	for _, divisor := range []int{1, 0, 2} {
		batch.Queue("SELECT 4 / $1::int", divisor)
	}
	results := db.SendBatch(ctx, batch)
	var quotient int
	expect(t, results.QueryRow().Scan(&quotient), nil)
	expect(t, quotient, 4)
	expect(t, sqlstate(results.Close()), "22012")
	expect(t, db.Ping(ctx), nil)
}

func TestNestedTransaction(t *testing.T) {
	err := pgx.BeginTxFunc(ctx, connect(t), pgx.TxOptions{IsoLevel: pgx.Serializable, AccessMode: pgx.ReadWrite},
		func(outer pgx.Tx) error {
			expect(t, sqlstate(pgx.BeginFunc(ctx, outer, func(inner pgx.Tx) error {
				_, err := inner.Exec(ctx, "DELETE FROM shop.orders")
				return err
			})), "25006")
			tag, err := outer.Exec(ctx, "SELECT * FROM shop.orders")
			expect(t, tag.RowsAffected(), int64(5))
			return err
		})
	expect(t, err, nil)
}

func TestCopyTo(t *testing.T) {
	var out bytes.Buffer
	_, err := connect(t).PgConn().CopyTo(ctx, &out, "COPY (SELECT id, name FROM crm.vips ORDER BY 1) TO STDOUT CSV")
	expect(t, err, nil)
	expect(t, out.String(), "1,Ada\n3,O'Neil\n")
}

func TestLoadType(t *testing.T) {
	found, err := connect(t).LoadType(ctx, "_int4")
	expect(t, err, nil)
	expect(t, found.OID, uint32(1007))
}
