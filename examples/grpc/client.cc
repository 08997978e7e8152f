// Prints a query's rows. Usage: client ADDRESS SQL [PARAMETER ...]

#include <grpcpp/create_channel.h>

#include <iostream>

#include "tufa/v1/query.grpc.pb.h"

namespace {

// One of the lists has a value for each row.
void print(const tufa::v1::ColumnValues& column, int row) {
  if (!column.nulls().empty() && column.nulls(row)) {
    std::cout << "NULL";
    return;
  }
  if (!column.strings().empty()) std::cout << column.strings(row);
  if (!column.ints().empty()) std::cout << column.ints(row);
  if (!column.doubles().empty()) std::cout << column.doubles(row);
  if (!column.bools().empty()) std::cout << column.bools(row);
  if (!column.blobs().empty()) std::cout << column.blobs(row);
  if (!column.intervals().empty()) std::cout << column.intervals(row).ShortDebugString();
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) {
    std::cerr << "Usage: client ADDRESS SQL [PARAMETER ...]\n";
    return 2;
  }
  tufa::v1::ExecuteRequest request;
  request.set_sql(words[2]);
  for (int i = 3; i < count; ++i) request.add_parameters()->set_string_value(words[i]);

  const auto stub = tufa::v1::QueryService::NewStub(grpc::CreateChannel(words[1], grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const auto stream = stub->Execute(&context, request);
  for (tufa::v1::ExecuteResponse response; stream->Read(&response);) {
    const auto& names = response.schema().columns();
    for (int i = 0; i < names.size(); ++i) std::cout << names[i].name() << (i + 1 < names.size() ? '\t' : '\n');
    const auto& columns = response.batch().columns();
    for (int row = 0; row < static_cast<int>(response.batch().row_count()); ++row) {
      for (int i = 0; i < columns.size(); ++i) {
        print(columns[i], row);
        std::cout << (i + 1 < columns.size() ? '\t' : '\n');
      }
    }
  }
  const grpc::Status status = stream->Finish();  // An error can come after some rows.
  if (!status.ok()) std::cerr << status.error_message() << '\n';
  return status.ok() ? 0 : 1;
}
