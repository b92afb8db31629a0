#include "rowcast/row/geometry.h"

#include <bit>
#include <cmath>
#include <vector>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/row/numbers.h"

namespace rowcast {
namespace {

enum class Shape : std::uint8_t {
  kPoint = 1,
  kLineString,
  kPolygon,
  kMultiPoint,
  kMultiLineString,
  kMultiPolygon,
  kCollection
};

constexpr std::string_view kShapeNames[] = {
    "POINT ",           "LINESTRING ",   "POLYGON ",           "MULTIPOINT ",
    "MULTILINESTRING ", "MULTIPOLYGON ", "GEOMETRYCOLLECTION "};

class WktWriter {
 public:
  WktWriter(Bytes stored, Buffer& out) : reader_(stored), out_(out) {}

  // Collections nest without recursion, so that their depth costs no stack.
  void write() {
    reader_.skip(4, "a geometry's SRID");
    thread_local std::vector<std::uint32_t> members_left;  // It keeps its memory from row to row.
    members_left.clear();
    while (true) {
      if (const std::uint32_t members = start_geometry(); members > 0) {
        if (members_left.size() == kMaxGeometryDepth) {
          throw DecodeError("a geometry is nested deeper than the limit of {}", kMaxGeometryDepth);
        }
        members_left.push_back(members);
        continue;
      }
      for (; !members_left.empty() && --members_left.back() == 0; members_left.pop_back()) out_.append(')');
      if (members_left.empty()) return;
      out_.append(", ");
    }
  }

 private:
  std::uint64_t number(std::size_t width, const char* field) {
    return big_endian_ ? reader_.uint_be(width, field) : reader_.uint_le(width, field);
  }

  Shape read_shape() {
    big_endian_ = reader_.u8("a geometry's byte order") == 0;
    const std::uint64_t code = number(4, "a geometry's type");
    if (code < 1 || code > std::size(kShapeNames))
      throw DecodeError("a geometry has the unknown type {}", code);
    return static_cast<Shape>(code);
  }

  std::uint32_t open_list() {
    const auto count = static_cast<std::uint32_t>(number(4, "a geometry's count"));
    out_.append(count == 0 ? "EMPTY" : "(");
    return count;
  }

  // Writes a whole geometry, or else opens a collection and returns the number of its members.
  std::uint32_t start_geometry() {
    const Shape shape = read_shape();
    out_.append(kShapeNames[static_cast<std::size_t>(shape) - 1]);
    if (shape == Shape::kCollection) return open_list();
    write_body(shape);
    return 0;
  }

  void write_body(Shape shape) {
    if (shape == Shape::kPoint) return write_point();
    const std::uint32_t count = open_list();
    for (std::uint32_t i = 1; i <= count; ++i) {
      write_part_of(shape);
      out_.append(i < count ? ", " : ")");
    }
  }

  void write_part_of(Shape shape) {
    if (shape == Shape::kLineString) return write_coordinates(read_coordinates());
    if (shape == Shape::kPolygon) return write_body(Shape::kLineString);
    const Shape part = read_shape();
    if (static_cast<int>(part) + 3 != static_cast<int>(shape))
      throw DecodeError("a geometry has a part of another type");
    write_body(part);
  }

  struct Coordinates {
    double x;
    double y;
  };

  Coordinates read_coordinates() {
    return {std::bit_cast<double>(number(8, "a coordinate")),
            std::bit_cast<double>(number(8, "a coordinate"))};
  }

  void write_coordinates(Coordinates at) {
    char* const out = write_plain_real(at.x, out_.room(2 * kMaxPlainRealBytes));
    *out = ' ';
    out_.end_at(write_plain_real(at.y, out + 1));
  }

  void write_point() {
    const Coordinates at = read_coordinates();
    if (std::isnan(at.x) && std::isnan(at.y)) return out_.append("EMPTY");
    out_.append('(');
    write_coordinates(at);
    out_.append(')');
  }

  ByteReader reader_;
  Buffer& out_;
  bool big_endian_ = false;
};

}  // namespace

void append_wkt(Bytes stored, Buffer& out) {
  // The server fills a new NOT NULL column with no bytes at all.
  if (!stored.empty()) WktWriter(stored, out).write();
}

}  // namespace rowcast
