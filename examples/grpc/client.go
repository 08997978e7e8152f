// Prints a query's rows. Usage: client ADDRESS SQL [PARAMETER ...]
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	tufa "example/tufa/v1"
)

// One of the lists has a value for each row.
func valueAt(column *tufa.ColumnValues, row uint32) any {
	switch {
	case len(column.Nulls) > 0 && column.Nulls[row]:
		return "NULL"
	case len(column.Strings) > 0:
		return column.Strings[row]
	case len(column.Ints) > 0:
		return column.Ints[row]
	case len(column.Doubles) > 0:
		return column.Doubles[row]
	case len(column.Bools) > 0:
		return column.Bools[row]
	case len(column.Blobs) > 0:
		return column.Blobs[row]
	}
	return column.Intervals[row]
}

func printLine[T any](items []T, text func(T) any) {
	cells := make([]string, len(items))
	for i, item := range items {
		cells[i] = fmt.Sprint(text(item))
	}
	fmt.Println(strings.Join(cells, "\t"))
}

func run(address, sql string, parameters []string) error {
	request := &tufa.ExecuteRequest{Sql: sql}
	for _, each := range parameters {
		value := &tufa.Parameter_StringValue{StringValue: each}
		request.Parameters = append(request.Parameters, &tufa.Parameter{Value: value})
	}
	channel, err := grpc.Dial(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer channel.Close()
	stream, err := tufa.NewQueryServiceClient(channel).Execute(context.Background(), request)
	for err == nil {
		var response *tufa.ExecuteResponse
		response, err = stream.Recv() // An error can come after some rows.
		if schema := response.GetSchema(); schema != nil {
			printLine(schema.Columns, func(column *tufa.Column) any { return column.Name })
		}
		for row := uint32(0); row < response.GetBatch().GetRowCount(); row++ {
			printLine(response.GetBatch().Columns, func(column *tufa.ColumnValues) any { return valueAt(column, row) })
		}
	}
	return err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("Usage: client ADDRESS SQL [PARAMETER ...]")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3:]); err != io.EOF {
		log.Fatal(status.Convert(err).Message())
	}
}
