#include <gtest/gtest.h>

#include <random>

#include "core/binary_format.h"
#include "core/error.h"
#include "core/keys.h"
#include "core/names.h"
#include "core/types/datetime_template.h"
#include "core/value.h"

namespace tufa {
namespace {

template <class T>
void expect_round_trip(const T& native, const Environment& environment = {}) {
  Value value = Value::of(native);
  std::string text = value.to_string(environment);
  EXPECT_TRUE(text == "NaN" || Value::parse(value.type(), text, environment) == value) << text;
}

TEST(TextFormat, ReadsWhatItPrints) {
  std::mt19937_64 dice(1);
  const Environment paris{{*TimeZone::named("Europe/Paris")}};
  auto within = [&](int64_t bound) { return std::uniform_int_distribution<int64_t>(-bound, bound)(dice); };
  for (int round = 0; round < 2000; ++round) {
    expect_round_trip(std::bit_cast<double>(dice()));
    expect_round_trip(std::bit_cast<float>(static_cast<uint32_t>(dice())));
    expect_round_trip(static_cast<int64_t>(dice()));
    expect_round_trip(checked_date(within(2'000'000)));
    expect_round_trip(checked_timestamp(within(2'000'000 * micros_per_day)));
    expect_round_trip(checked_timestamptz(within(50'000 * micros_per_day)), paris);
    expect_round_trip(checked_interval(within(50), within(50), within(3 * micros_per_day)));
  }
}

TEST(BinaryFormat, RefusesWhatATypeCannotHold) {
  const std::vector<std::pair<TypeId, std::string>> cases{
      {TypeId::name, std::string(64, 'a')}, {TypeId::name, std::string(64, '\x80')}, {TypeId::void_result, "a"}};
  for (const auto& [type, bytes] : cases) {
    Vector values(type);
    EXPECT_THROW(binary_reader(type)(bytes, values, {}), SqlError) << bytes;
  }
}

TEST(DatetimeTemplate, TakesTheLongestInterval) {
  EXPECT_EQ(format_interval("W", {.days = std::numeric_limits<int32_t>::min()}), "-306783377");
}

TEST(Keys, HashesAndPrefixesAgreeWithTheOrder) {
  const std::vector<std::pair<TypeId, std::vector<std::string>>> ascending{
      {TypeId::float8, {"-Infinity", "-1", "-0", "0", "5e-324", "Infinity", "NaN"}},
      {TypeId::numeric, {"-1e30", "-1.00001", "-1", "1.0", "1.00", "1.00001", "1e15", "1e30", "NaN"}},
      {TypeId::text, {"", "A", "abcdefgh", "abcdefghi", "é"}},
      {TypeId::bpchar, {"a", "a  ", "a\t"}},
      {TypeId::interval, {"-1 us", "1 day", "24 hours", "1 month", "30 days"}},
  };
  for (const auto& [type, texts] : ascending) {
    for (size_t i = 1; i < texts.size(); ++i) {
      SCOPED_TRACE(texts[i]);
      Value low = Value::parse(type, texts[i - 1]);
      Value high = Value::parse(type, texts[i]);
      EXPECT_TRUE(low.compare(high) <= 0);
      Vector both(type);
      low.append_to(both);
      high.append_to(both);
      std::array<SortEntry, 2> entries{{{0, 0}, {0, 1}}};
      const bool are_exact = fill_prefixes(both, entries, 0) == Ties::are_equal;
      EXPECT_TRUE(entries[0].prefix <= entries[1].prefix);
      EXPECT_TRUE(!are_exact || (entries[0].prefix == entries[1].prefix) == (low.compare(high) == 0));
      EXPECT_TRUE(low.compare(high) != 0 || low.hash() == high.hash());
    }
  }
}

TEST(Batch, SelectionsCompose) {
  std::vector<Vector> vectors{Vector(TypeId::int4)};
  for (int32_t n = 0; n < 10; ++n) vectors[0].append(n);
  Batch odd = Batch::of(vectors, 10).select(Selection({1, 3, 5, 7}));
  EXPECT_EQ(Reader<int32_t>(odd.slice(2, 2).columns[0])[1], 7);
}

TEST(Text, RefusesWhatIsNotUtf8) {
  for (std::string_view bad : {"\xff", "\xc0\x80", "\xed\xa0\x80", "\xe2\x82"}) EXPECT_THROW(check_text(bad), SqlError);
  EXPECT_EQ(printable("a\nb").find('\n'), std::string::npos);
}

TEST(Identifier, PrefersAnExactMatch) {
  const std::vector<std::string> names{"Total", "total", "Name"};
  EXPECT_EQ(Identifier{"total"}.find_in(names), std::vector<size_t>{1});
  EXPECT_EQ(Identifier{"name"}.find_in(names), std::vector<size_t>{2});
  EXPECT_TRUE((Identifier{"name", true}.find_in(names).empty()));
}

}  // namespace
}  // namespace tufa
