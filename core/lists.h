#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// What C++23 adds to ranges, and C++20 lacks.

namespace tufa {

template <class Items, class Convert>
auto map_to_vector(Items&& items, Convert convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert&, decltype(*std::begin(items))>>> converted;
  converted.reserve(std::size(items));
  for (auto&& item : items) converted.push_back(std::invoke(convert, item));
  return converted;
}

template <class Items, class Print = std::identity>
std::string join(const Items& items, std::string_view separator, Print print = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(std::invoke(print, item));
    before = separator;
  }
  return text;
}

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

template <class Item, class Items>
void append_all(std::vector<Item>& to, const Items& items) {
  to.insert(to.end(), std::begin(items), std::end(items));
}

template <class Item>
std::vector<Item> concatenated(std::vector<Item> first, const std::vector<Item>& second) {
  append_all(first, second);
  return first;
}

}  // namespace tufa
