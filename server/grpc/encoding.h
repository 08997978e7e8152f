#pragma once

#include <grpcpp/support/status.h>

#include "core/error.h"
#include "core/value.h"
#include "server/engine/result.h"
#include "server/monitor/query_history.h"
#include "tufa/v1/query.pb.h"

// Between Tufa's own types and the messages of query.proto, in both directions.

namespace tufa {

Value decode_parameter(const v1::Parameter& parameter);

v1::Schema encode_schema(std::span<const ResultColumn> columns, const TimeZone& zone);
std::vector<ResultColumn> decode_schema(const v1::Schema& schema);

v1::Progress encode_progress(const QueryProgress& progress);
QueryProgress decode_progress(const v1::Progress& progress);

v1::Error encode_details(const SqlError& error);
grpc::Status encode_error(const SqlError& error, std::string_view sql);
SqlError decode_error(const grpc::Status& status, std::string_view sql);

}  // namespace tufa
