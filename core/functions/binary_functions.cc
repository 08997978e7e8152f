#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "core/error.h"
#include "core/functions/strict.h"
#include "core/types/scalar_text.h"

// Digests, encodings and the bits of bytea.

namespace tufa {
namespace {

std::string digest(Text bytes, const EVP_MD* method) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> sum{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), &size, method, nullptr) != 1) {
    throw SqlError(sqlstate::system_error, "OpenSSL could not compute {}", EVP_MD_get0_name(method));
  }
  return {sum.begin(), sum.begin() + size};
}

template <auto method>
constexpr auto hash = [](Bytes bytes) { return Owned<Bytes>(digest(bytes, method())); };

[[noreturn]] void throw_unknown_encoding(Text name) {
  throw SqlError(sqlstate::invalid_parameter_value, R"(unrecognized encoding: "{}")", name);
}

std::string encode(Text bytes, Text format) {
  constexpr size_t bytes_per_line = 57;
  if (equals_ignoring_case(format, "hex")) return to_hex(bytes);
  std::string text;
  if (equals_ignoring_case(format, "base64")) {
    for (size_t i = 0; i < bytes.size(); i += bytes_per_line) {
      text += absl::Base64Escape(std::string(bytes.substr(i, bytes_per_line))) +
              (i + bytes_per_line <= bytes.size() ? "\n" : "");
    }
    return text;
  }
  if (!equals_ignoring_case(format, "escape")) throw_unknown_encoding(format);
  for (uint8_t byte : bytes) {
    text += byte == 0 || byte >= 0x80 ? fmt::format("\\{:03o}", byte)
                                      : std::string(byte == '\\' ? 2 : 1, static_cast<char>(byte));
  }
  return text;
}

std::string decode(Text text, Text format) {
  if (equals_ignoring_case(format, "hex")) return parse_hex(text);
  if (equals_ignoring_case(format, "escape")) {
    if (text.starts_with("\\x")) throw invalid_input("bytea", text);
    return parse_bytea(text);
  }
  if (!equals_ignoring_case(format, "base64")) throw_unknown_encoding(format);
  std::string symbols(text);
  std::erase_if(symbols, is_space);
  std::string bytes;
  if (symbols.size() % 4 == 0 && absl::Base64Unescape(symbols, &bytes)) return bytes;
  throw SqlError(sqlstate::invalid_parameter_value, "invalid base64 sequence");
}

void require_utf8(Text encoding) {
  if (!equals_ignoring_case(encoding, "utf8") && !equals_ignoring_case(encoding, "utf-8"))
    throw not_supported(fmt::format("encoding {}", encoding));
}

size_t checked_index(int64_t index, size_t size) {
  if (index >= 0 && std::cmp_less(index, size)) return index;
  throw SqlError(sqlstate::array_subscript_error, "index {} out of valid range, 0..{}", index,
                 static_cast<int64_t>(size) - 1);
}

void add_bit_access(Functions& functions) {
  functions.strict("get_byte", [](Bytes bytes, int32_t i) -> int32_t {
    return static_cast<uint8_t>(bytes[checked_index(i, bytes.size())]);
  });
  functions.strict("get_bit", [](Bytes bytes, int64_t i) -> int32_t {
    return bytes[checked_index(i, bytes.size() * 8) / 8] >> (i & 7) & 1;
  });
  functions.strict("set_byte", [](Bytes bytes, int32_t i, int32_t value) {
    Owned<Bytes> changed{std::string(bytes)};
    changed[checked_index(i, bytes.size())] = static_cast<char>(value);
    return changed;
  });
  functions.strict("set_bit", [](Bytes bytes, int64_t i, int32_t value) {
    Owned<Bytes> changed{std::string(bytes)};
    char& byte = changed[checked_index(i, bytes.size() * 8) / 8];
    if (value != 0 && value != 1) throw SqlError(sqlstate::invalid_parameter_value, "new bit must be 0 or 1");
    byte = static_cast<char>((byte & ~(1 << (i % 8))) | value << (i % 8));
    return changed;
  });
  functions.total("bit_count", [](Bytes bytes) {
    int64_t count = 0;
    for (uint8_t byte : bytes) count += std::popcount(byte);
    return count;
  });
}

constexpr auto random_uuid = [] {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw SqlError(sqlstate::system_error, "could not generate random values");
  bytes[6] = (bytes[6] & 0x0f) | 0x40;  // Version 4.
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return Owned<Uuid>(parse_uuid(fmt::format("{:02x}", fmt::join(bytes, ""))));
};

}  // namespace

void add_binary_functions(Functions& functions) {
  functions.total("md5", [](Text text) { return to_hex(digest(text, EVP_md5())); });
  functions.total("md5", [](Bytes bytes) { return to_hex(digest(bytes, EVP_md5())); });
  functions.total("sha224", hash<EVP_sha224>);
  functions.total("sha256", hash<EVP_sha256>);
  functions.total("sha384", hash<EVP_sha384>);
  functions.total("sha512", hash<EVP_sha512>);
  functions.strict("encode", [](Bytes bytes, Text format) { return encode(bytes, format); });
  functions.strict("decode", [](Text text, Text format) { return Owned<Bytes>(decode(text, format)); });
  functions.strict("convert_to", [](Text text, Text encoding) {
    require_utf8(encoding);
    return Bytes(text);
  });
  functions.strict("convert_from", [](Bytes bytes, Text encoding) {
    require_utf8(encoding);
    check_text(bytes);
    return Text(bytes);
  });
  functions.total("to_hex", [](int32_t number) { return fmt::format("{:x}", static_cast<uint32_t>(number)); });
  functions.total("to_hex", [](int64_t number) { return fmt::format("{:x}", static_cast<uint64_t>(number)); });
  add_bit_access(functions);
  functions.total("gen_random_uuid", random_uuid).is_volatile = true;
}

}  // namespace tufa
