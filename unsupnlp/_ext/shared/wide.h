/* The matrix product of simd.h, sixteen floats at a time where the processor has AVX-512.
 *
 * Each cell is summed in the same order at either width, so the bits are those of AVX2.
 */
#ifndef UNSUPNLP_WIDE_H
#define UNSUPNLP_WIDE_H

#include "simd.h"

/* Only in the AVX2 copy, which fuses its multiplications and additions too. */
#ifdef __AVX2__
#define WIDE __attribute__((target("avx512f,avx2,fma"), noinline))
#define HAS_WIDE __builtin_cpu_supports("avx512f")
#else
#define WIDE
#define HAS_WIDE 0
#endif

#define WIDE_LANES 16
typedef float wide_vec __attribute__((vector_size(4 * WIDE_LANES), aligned(4)));
typedef int32_t wide_int_vec __attribute__((vector_size(4 * WIDE_LANES), aligned(4)));

#ifdef __clang__
#define WIDE_SHUFFLE SHUFFLE
#else
#define WIDE_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (wide_int_vec){__VA_ARGS__})
#endif

/* As `multiply_tile`, for `vectors` wide vectors. */
INLINE void wide_tile(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                      const float *right, float *out, ptrdiff_t inner, ptrdiff_t width,
                      const int vectors, const int add) {
    wide_vec sums[4][4] = {{{0}}};
    for (ptrdiff_t j = 0; j < inner; j++, left += inner_step, right += width)
        for (int i = 0; i < 4; i++)
            for (int v = 0; v < vectors; v++)
                sums[i][v] += left[i * row_step] * ((const wide_vec *)right)[v];
    for (int i = 0; i < 4; i++, out += width)
        for (int v = 0; v < vectors; v++) {
            wide_vec *cell = (wide_vec *)out + v;
            *cell = add ? *cell + sums[i][v] : sums[i][v];
        }
}

/* The first half of `a` and the second of `b`. A shuffle would compile to slower code. */
INLINE wide_vec halves(wide_vec a, wide_vec b) {
    const wide_int_vec first = {-1, -1, -1, -1, -1, -1, -1, -1};
    return (wide_vec)((((wide_int_vec)a ^ (wide_int_vec)b) & first) ^ (wide_int_vec)b);
}

/* So many `pairs` of rows of a product that is 24 columns wide. A pair fills three wide vectors. */
INLINE void paired_tile(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                        const float *right, float *out, ptrdiff_t inner, const int pairs,
                        const int add) {
    const wide_vec zero = {0};
    wide_vec sums[3][3] = {{{0}}};
    for (ptrdiff_t j = 0; j < inner; j++, left += inner_step, right += 3 * LANES) {
        wide_vec head = *(const wide_vec *)right, tail = *(const wide_vec *)(right + LANES);
        wide_vec seam = WIDE_SHUFFLE(tail, head, 8, 9, 10, 11, 12, 13, 14, 15,
                                     16, 17, 18, 19, 20, 21, 22, 23);
        for (int i = 0; i < pairs; i++) {
            wide_vec upper = left[2 * i * row_step] - zero;
            wide_vec lower = left[(2 * i + 1) * row_step] - zero;
            sums[i][0] += upper * head;
            sums[i][1] += seam * halves(upper, lower);
            sums[i][2] += lower * tail;
        }
    }
    wide_vec *cell = (wide_vec *)out;
    for (int i = 0; i < pairs; i++)
        for (int v = 0; v < 3; v++, cell++) *cell = add ? *cell + sums[i][v] : sums[i][v];
}

/* A band of columns stays in the cache while all the rows pass it. */
#define BANDS(tile, vectors, lanes)                                                            \
    for (; k + vectors * lanes <= width; k += vectors * lanes)                                 \
        for (ptrdiff_t i = 0; i < rows; i += 4)                                                \
            tile(left + i * row_step, row_step, inner_step, right + k, out + i * width + k,    \
                 inner, width, vectors, add)

/* Takes the rows `pairs` at a time, for as long as they need so many. */
#define PAIRS(pairs)                                                                           \
    for (; k + 2 * (pairs - 1) < rows; k += 2 * pairs)                                         \
        paired_tile(left + k * row_step, row_step, inner_step, right, out + k * width, inner,  \
                    pairs, add)

WIDE static void multiply_wide(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                               const float *right, float *out, ptrdiff_t rows, ptrdiff_t inner,
                               ptrdiff_t width, int add) {
    ptrdiff_t k = 0;
    if (width == 3 * LANES) {
        PAIRS(3);
        PAIRS(2);
        PAIRS(1);
        return;
    }
    BANDS(wide_tile, 4, WIDE_LANES);
    BANDS(wide_tile, 3, WIDE_LANES);
    BANDS(wide_tile, 2, WIDE_LANES);
    BANDS(wide_tile, 1, WIDE_LANES);
    BANDS(multiply_tile, 1, LANES);
}

INLINE void multiply_widest(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                            const float *right, float *out, ptrdiff_t rows, ptrdiff_t inner,
                            ptrdiff_t width, const int add) {
    if (HAS_WIDE)
        multiply_wide(left, row_step, inner_step, right, out, rows, inner, width, add);
    else
        multiply(left, row_step, inner_step, right, out, rows, inner, width, add);
}

#endif
