#pragma once

#include "server/engine/result.h"
#include "tufa/v1/query.pb.h"

// Between batches and the RowBatch of query.proto, in both directions.

namespace tufa {

bool is_sent_as_text(TypeId type);
TypeId sent_as(TypeId type);

/// In parts that each make a message of about a megabyte at most, or else hold a single row.
std::vector<Batch> split_into_messages(Batch batch, const TextStyle& style);
/// The response is fit only to be sent: it has the batch in its encoded form.
v1::ExecuteResponse encode_batch(const Batch& batch);
Batch decode_batch(const v1::RowBatch& message, std::span<const ResultColumn> columns);

}  // namespace tufa
