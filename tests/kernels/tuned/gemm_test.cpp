#include <cmath>
#include <limits>

#include "tests/kernels/tuned/product_checks.h"

namespace onnxhone::tuned {
namespace {

struct ProductSizes {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// Around each threshold: the tile, the packet, the dot columns, the blocks, and the use of threads.
constexpr ProductSizes product_sizes[] = {
    {0, 3, 4},     {3, 0, 5},     {3, 4, 0},      {1, 1, 1},     {2, 3, 5},      {7, 5, 17},    {1, 70, 333},
    {4, 133, 528}, {5, 40, 271},  {20, 140, 300}, {6, 17, 64},   {13, 67, 49},   {50, 801, 1},  {31, 99, 4},
    {9, 270, 290}, {99, 410, 35}, {101, 9, 1100}, {37, 65, 196}, {97, 1100, 24}, {97, 800, 21},
};

enum class Order { by_rows, by_columns, scattered };

struct Strides {
  int64_t row;
  int64_t column;
  int64_t extent;
};

Strides strides_of(Order order, int64_t rows, int64_t columns) {
  const int64_t row = order == Order::by_rows ? columns : order == Order::by_columns ? 1 : 2 * columns + 1;
  const int64_t column = order == Order::by_rows ? 1 : order == Order::by_columns ? rows : 2;
  return {row, column, rows * columns == 0 ? 0 : (rows - 1) * row + (columns - 1) * column + 1};
}

// The gaps between the rows of c must keep this.
constexpr int untouched = 12345;

template <class T>
std::vector<T> multiply_plainly(const Product<T>& product, const T* a, const T* b, int64_t c_size) {
  std::vector<T> c(c_size, untouched);
  for (const BatchOffsets& offsets : product.batch) {
    for (int64_t i = 0; i < product.rows; ++i) {
      for (int64_t j = 0; j < product.columns; ++j) {
        T sum = 0;
        for (int64_t k = 0; k < product.depth; ++k) {
          sum += a[offsets.a + i * product.a.row_stride + k * product.a.column_stride] *
                 b[offsets.b + k * product.b.row_stride + j * product.b.column_stride];
        }
        const int64_t index = offsets.c + i * product.c_row_stride + j;
        c[index] = finish_plainly(product.epilogue, sum, i, j, index);
      }
    }
  }
  return c;
}

template <class T>
void check_product(ProductSizes sizes, Order a_order, Order b_order, int64_t count, std::mt19937& random) {
  const auto [rows, depth, columns] = sizes;
  INFO(count, " of ", rows, "x", depth, "x", columns, ", orders ", a_order, " and ", b_order);
  const Strides a_strides = strides_of(a_order, rows, depth);
  const Strides b_strides = strides_of(b_order, depth, columns);
  const int64_t c_extent = rows * (columns + 3);
  const auto a = small_integers<T>(count * a_strides.extent, random);
  const auto b = small_integers<T>(count * b_strides.extent, random);
  const auto terms = small_integers<T>(count * c_extent + rows + columns, random);
  const StoredWeights<T> stored_a(a, random() % 2);
  const StoredWeights<T> stored_b(b, random() % 2);
  std::vector<BatchOffsets> batch;
  for (int64_t i = 0; i < count; ++i)
    batch.push_back({i * a_strides.extent, i * b_strides.extent, i * c_extent});

  Product<T> product{rows,
                     columns,
                     depth,
                     {stored_a.elements(), a_strides.row, a_strides.column},
                     {stored_b.elements(), b_strides.row, b_strides.column},
                     nullptr,
                     columns + 3,
                     {},
                     batch};
  if (random() % 3 == 0) product.b.elements = b.data();
  if (random() % 2) product.epilogue = {-0.5, terms.data(), terms.data() + rows, terms.data(), -200, 300};
  const std::vector<T> expected = multiply_plainly(product, a.data(), b.data(), count * c_extent);

  for_each_build_and_team<T>([&](const ProductLoops<T>& loops, Team& team) {
    const auto result_of = [&](Product<T> variant) {
      std::vector<T> c(expected.size(), untouched);
      variant.c = c.data();
      loops.multiply(variant, team);
      return c;
    };
    CHECK(result_of(product) == expected);
    if (count > 1) return;
    std::vector<T> packed(loops.packed_size(product.depth, product.columns));
    loops.pack(product.b, product.depth, product.columns, packed.data(), team);
    Product<T> with_packing = product;
    with_packing.packed_b = packed.data();
    CHECK(result_of(with_packing) == expected);
  });
}

TEST_CASE_TEMPLATE("products match plain loops in every layout", T, float, double) {
  std::mt19937 random(1);
  for (const ProductSizes& sizes : product_sizes) {
    check_product<T>(sizes, Order::by_rows, Order::by_rows, 1, random);
    check_product<T>(sizes, Order::by_rows, Order::by_columns, 1, random);
    check_product<T>(sizes, Order::by_columns, Order::by_rows, 1, random);
    check_product<T>(sizes, Order::scattered, Order::scattered, 1, random);
  }
}

TEST_CASE_TEMPLATE("batches of products match plain loops", T, float, double) {
  std::mt19937 random(2);
  for (const int64_t count : {2, 3, 25}) {
    check_product<T>({37, 64, 37}, Order::by_rows, Order::by_columns, count, random);
    check_product<T>({1, 20, 64}, Order::by_rows, Order::by_rows, count, random);
  }
}

TEST_CASE_TEMPLATE("a product rounds alike on any number of threads", T, float, double) {
  std::mt19937 random(3);
  for (const auto [rows, depth, columns] : {ProductSizes{1, 700, 999}, {20, 500, 610}, {130, 900, 49}}) {
    std::vector<T> values = small_integers<T>((rows + columns) * depth, random);
    for (T& value : values) value /= 7;
    for (const Isa isa : supported_isas()) {
      for (const Matrix<T>& b : {Matrix<T>{values.data(), columns}, Matrix<T>{values.data(), 1, depth}}) {
        std::vector<std::vector<T>> results;
        for (const int threads : {1, 2, 3, 4}) {
          Team team(threads);
          T* const c = results.emplace_back(rows * columns).data();
          build_for(isa).loops<T>().products.multiply(
              {rows, columns, depth, {values.data() + depth * columns, depth}, b, c, columns}, team);
          CHECK(results.back() == results.front());
        }
      }
    }
  }
}

TEST_CASE("NaN reaches only its own column, and survives the clamp") {
  const std::vector<float> a{0, 1};
  const std::vector<float> b{1, std::numeric_limits<float>::infinity(), 9, 1};
  for_each_build_and_team<float>([&](const ProductLoops<float>& loops, Team& team) {
    std::vector<float> c(2);
    loops.multiply({1, 2, 2, {a.data(), 2}, {b.data(), 2}, c.data(), 2, {.low = 0, .high = 6}}, team);
    CHECK(c[0] == 6);
    CHECK(std::isnan(c[1]));
  });
}

}  // namespace
}  // namespace onnxhone::tuned
