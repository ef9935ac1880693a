// Works with pgx, directly and through database/sql, and asks the manual's handler for each path.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"os"
	"time"

	"github.com/jackc/pgtype"
	"github.com/jackc/pgx/v4"
	_ "github.com/jackc/pgx/v4/stdlib"
	"github.com/oklog/ulid"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func expect(row pgx.Row, wanted ulid.ULID) {
	var found ulid.ULID
	if err := row.Scan(&found); err != nil || found != wanted {
		panic(fmt.Sprint("wanted ", wanted, ", found ", found, ", error ", err))
	}
}

func main() {
	ctx := context.Background()
	conn, db := must(pgx.Connect(ctx, "")), must(sql.Open("pgx", ""))
	old, copied := ulid.MustParse("01ARYZ6S41TSV4RRFFQ69G5FAV"), ulid.MustNew(ulid.Now(), nil)

	must(db.Exec("INSERT INTO orders VALUES ($1, 1)", old))
	rows := pgx.CopyFromRows([][]any{{pgtype.GenericBinary{Bytes: copied[:], Status: pgtype.Present}, 2}})
	must(conn.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id", "total"}, rows))

	for _, parameter := range []any{old, old.String()} {
		expect(db.QueryRow("SELECT id FROM orders WHERE id = $1", parameter), old)
		expect(conn.QueryRow(ctx, "SELECT id FROM orders WHERE id = $1", parameter), old)
	}
	since := time.Now().Add(-time.Hour)
	expect(conn.QueryRow(ctx, "SELECT id FROM orders WHERE id >= $1::timestamptz", since), copied)

	for _, path := range os.Args[1:] {
		response := httptest.NewRecorder()
		ShowOrder(db, response, httptest.NewRequest("GET", path, nil))
		fmt.Println("status", response.Code)
	}
}
