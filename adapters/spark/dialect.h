#pragma once

#include "conventions/remote/dialect.h"

namespace tufa::spark {

/// What `TableColumn::native` holds.
struct NativeColumn {
  enum class Reading : uint8_t { as_it_is, widened, in_byte_order, padded, as_text, as_json };
  Reading reading = Reading::as_it_is;
};

const Dialect& dialect();

/// STRING for one that Spark lacks.
std::string type_name(TypeId type);
std::string decimal_name(Digits digits);

}  // namespace tufa::spark
