#pragma once

#include "core/functions/accumulator.h"
#include "core/geometry/wkb.h"
#include "core/lists.h"

// Functions of many geometries, which take them as an array and as an aggregate alike.

namespace tufa::geometry {

/// Is given at least one, and no NULLs. All have one SRID.
using Combine = MaybeGeometry (*)(std::vector<Figure>);

inline MaybeGeometry combined(Combine combine, std::vector<Figure> figures) {
  for (const Figure& figure : figures) check_same_srid(figures[0].space.srid, figure.space.srid);
  return figures.empty() ? std::nullopt : combine(std::move(figures));
}

inline std::vector<Figure> figures_in(const ArrayValue& array) {
  std::vector<Figure> figures;
  for (const Datum& item : array.items) {
    if (!item.is_null) figures.push_back(unpack(item.as<Geometry>()));
  }
  return figures;
}

template <Combine combine>
struct GeometryList {
  void add(Geometry value) { bytes += values.emplace_back(value).capacity(); }
  size_t heap_bytes() const { return bytes + values.capacity() * sizeof(std::string); }
  MaybeGeometry finish() const { return combined(combine, map_to_vector(values, read_wkb)); }

  std::vector<std::string> values;
  size_t bytes = 0;
};

template <Combine combine>
void add_list_function(Functions& functions, std::string_view name) {
  add_aggregate<GeometryList<combine>>(functions, name, Raises::sometimes);
  functions.strict(name, [](const ArrayOf<TypeId::geometry>& array) { return combined(combine, figures_in(array)); });
}

}  // namespace tufa::geometry
