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

/* As `multiply_tile`, for `vectors` wide vectors, and then one of LANES if `narrow`. */
INLINE void wide_tile(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                      const float *right, float *out, ptrdiff_t inner, ptrdiff_t width,
                      const int vectors, const int narrow, const int add) {
    wide_vec sums[4][4] = {{{0}}};
    vec last[4] = {{0}};
    for (ptrdiff_t j = 0; j < inner; j++, left += inner_step, right += width)
        for (int i = 0; i < 4; i++) {
            for (int v = 0; v < vectors; v++)
                sums[i][v] += left[i * row_step] * ((const wide_vec *)right)[v];
            if (narrow) last[i] += left[i * row_step] * load(right + vectors * WIDE_LANES);
        }
    for (int i = 0; i < 4; i++, out += width) {
        for (int v = 0; v < vectors; v++) {
            wide_vec *cell = (wide_vec *)out + v;
            *cell = add ? *cell + sums[i][v] : sums[i][v];
        }
        float *cell = out + vectors * WIDE_LANES;
        if (narrow) store(cell, add ? load(cell) + last[i] : last[i]);
    }
}

/* A band of columns stays in the cache while all the rows pass it. */
#define BANDS(vectors, narrow)                                                              \
    for (int band = vectors * WIDE_LANES + narrow * LANES; k + band <= width; k += band)    \
        for (ptrdiff_t i = 0; i < rows; i += 4)                                             \
            wide_tile(left + i * row_step, row_step, inner_step, right + k,                 \
                      out + i * width + k, inner, width, vectors, narrow, add)

WIDE static void multiply_wide(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                               const float *right, float *out, ptrdiff_t rows, ptrdiff_t inner,
                               ptrdiff_t width, int add) {
    ptrdiff_t k = 0;
    BANDS(4, 0);
    BANDS(3, 0);
    BANDS(2, 0);
    BANDS(1, 1);
    BANDS(1, 0);
    BANDS(0, 1);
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
