#include "conventions/enumerable/box_tree.h"

#define BOOST_ALLOW_DEPRECATED_HEADERS  // Boost.Geometry 1.74 includes some itself.
#include <boost/geometry/algorithms/disjoint.hpp>
#include <boost/geometry/geometries/box.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/strategies.hpp>
#include <boost/iterator/function_output_iterator.hpp>

#include "core/lists.h"

namespace tufa {
namespace {

namespace bg = boost::geometry;
using Rectangle = bg::model::box<bg::model::point<double, 2, bg::cs::cartesian>>;
using Leaf = std::pair<Rectangle, uint32_t>;

Rectangle rectangle_of(const geometry::Box& box) { return {{box.min_x, box.min_y}, {box.max_x, box.max_y}}; }

}  // namespace

struct BoxTree::Tree : bg::index::rtree<Leaf, bg::index::linear<8>> {
  using rtree::rtree;
};

BoxTree::BoxTree(const std::vector<Entry>& entries)
    : tree_(std::make_shared<const Tree>(
          map_to_vector(entries, [](const Entry& each) { return Leaf(rectangle_of(each.first), each.second); }))) {}

void BoxTree::find(const geometry::Box& box, std::vector<uint32_t>& numbers) const {
  tree_->query(bg::index::intersects(rectangle_of(box)),
               boost::make_function_output_iterator([&](const Leaf& leaf) { numbers.push_back(leaf.second); }));
}

}  // namespace tufa
