/* Eight floats at a time, in the vector extension of GCC and Clang.
 *
 * On x86-64, setup.py compiles a module that includes this file twice, once for AVX2. Elsewhere the
 * compiler maps a vector to what the target has, such as two NEON registers.
 * Rows of tables are padded to a multiple of LANES.
 */
#ifndef UNSUPNLP_SIMD_H
#define UNSUPNLP_SIMD_H

#include <stddef.h>
#include <stdint.h>

/* A function that is declared so has all that it calls inlined, so that vectors stay in registers.
 * Cython has no syntax for attributes, but it passes on Windows's calling conventions. */
#undef __fastcall
#if UNSUPNLP_BOUNDSCHECK /* quicker to build */
#define __fastcall
#else
#define __fastcall __attribute__((flatten))
#endif

#define INLINE static inline __attribute__((always_inline))
#define LANES 8

typedef float vec __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int32_t int_vec __attribute__((vector_size(4 * LANES), aligned(4)));
typedef double double_vec __attribute__((vector_size(8 * LANES), aligned(8)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (int_vec){__VA_ARGS__})
#endif

/* Arithmetic on denormal numbers is a hundred times slower on many x86 processors. */
#ifdef __x86_64__
#include <xmmintrin.h>
INLINE unsigned flush_denormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
INLINE void restore_denormals(unsigned mode) { _mm_setcsr(mode); }
#else
INLINE unsigned flush_denormals(void) { return 0; }
INLINE void restore_denormals(unsigned mode) { (void)mode; }
#endif

INLINE vec splat(float x) { return (vec){x, x, x, x, x, x, x, x}; }
INLINE vec load(const float *from) { return *(const vec *)from; }
INLINE void store(float *to, vec x) { *(vec *)to = x; }
INLINE void add_to(float *to, vec x) { *(vec *)to += x; }
INLINE vec load_ints(const int32_t *from) {
    return __builtin_convertvector(*(const int_vec *)from, vec);
}
INLINE vec load_doubles(const double *from) {
    return __builtin_convertvector(*(const double_vec *)from, vec);
}
INLINE void add_to_doubles(double *to, vec x) {
    *(double_vec *)to += __builtin_convertvector(x, double_vec);
}

/* Asks for a row that will be needed soon. */
INLINE void prefetch_row(const float *row, ptrdiff_t width) {
    for (ptrdiff_t k = 0; k < width - 1; k += 2 * LANES) __builtin_prefetch(row + k);
    __builtin_prefetch(row + width - 1);
    __asm__ volatile(""); /* or GCC drops the call of a function that does nothing else */
}

INLINE vec choose(int_vec mask, vec yes, vec no) {
    return (vec)((mask & (int_vec)yes) | (~mask & (int_vec)no));
}
INLINE vec larger(vec a, vec b) { return choose(a > b, a, b); }

/* Of columns `first` to `first + 7`: 1 at `column`, and 0 at the others. */
INLINE vec one_at(int column, int first) {
    return choose((int_vec){0, 1, 2, 3, 4, 5, 6, 7} == column - first, splat(1), splat(0));
}

/* Of columns `first` to `first + 7`: x in those before `count`, and `padding` in the rest. */
INLINE vec padded(vec x, int first, int count, float padding) {
    return choose((int_vec){0, 1, 2, 3, 4, 5, 6, 7} < count - first, x, splat(padding));
}

INLINE float lane_sum(vec x) {
    x += SHUFFLE(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
    x += SHUFFLE(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
    return (x + SHUFFLE(x, x, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

INLINE float lane_max(vec x) {
    x = larger(x, SHUFFLE(x, x, 4, 5, 6, 7, 0, 1, 2, 3));
    x = larger(x, SHUFFLE(x, x, 2, 3, 0, 1, 6, 7, 4, 5));
    return larger(x, SHUFFLE(x, x, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

INLINE vec running_sums(vec x) {
    const vec zero = splat(0);
    x += SHUFFLE(zero, x, 0, 8, 9, 10, 4, 12, 13, 14);
    x += SHUFFLE(zero, x, 0, 1, 8, 9, 4, 5, 12, 13);
    return x + SHUFFLE(zero, x, 0, 1, 2, 3, 11, 11, 11, 11);
}

/* Changes one column by storing its whole vector. A vector that is loaded just after one of
 * its columns was stored alone would wait for that store to reach the cache. */
INLINE void put_column(float *row, int column, float x) {
    int_vec mask = (int_vec){0, 1, 2, 3, 4, 5, 6, 7} == (column & 7);
    row += column & -LANES;
    store(row, choose(mask, splat(x), load(row)));
}

/* As `draw_column`, but each vector of `sums` is the sum of the weights' vectors so far. The columns
 * are taken lane by lane, so that only one vector is summed across. */
INLINE int draw_by_lanes(const float *sums, int width, int count, float uniform) {
    vec ends = running_sums(load(sums + width - LANES));
    vec starts = SHUFFLE(splat(0), ends, 0, 8, 9, 10, 11, 12, 13, 14);
    vec left = SHUFFLE(ends, ends, 7, 7, 7, 7, 7, 7, 7, 7) * uniform - starts;
    int_vec passed = {0};
    for (int k = 0; k < width; k += LANES) passed += (load(sums + k) <= left) & LANES;
    passed -= (passed == width) & (width - 1); /* a lane that is passed whole counts for one */
    passed += SHUFFLE(passed, passed, 4, 5, 6, 7, 0, 1, 2, 3);
    passed += SHUFFLE(passed, passed, 2, 3, 0, 1, 6, 7, 4, 5);
    int column = passed[0] + passed[1];
    return column < count ? column : count - 1;
}

/* Draws one of the first `count` columns in proportion to `weights`, which it overwrites with
 * their running sums. `uniform` is in [0, 1). No branch depends on the weights. */
INLINE int draw_column(float *weights, int width, int count, float uniform) {
    const vec zero = splat(0);
    vec total = zero;
    for (int k = 0; k < width; k += LANES) {
        vec x = load(weights + k);
        x += SHUFFLE(zero, x, 0, 8, 9, 10, 4, 12, 13, 14);
        x += SHUFFLE(zero, x, 0, 1, 8, 9, 4, 5, 12, 13);
        x += SHUFFLE(zero, x, 0, 1, 2, 3, 11, 11, 11, 11) + total;
        store(weights + k, x);
        total = SHUFFLE(x, x, 7, 7, 7, 7, 7, 7, 7, 7);
    }
    vec passed = zero;
    for (int k = 0; k < width; k += LANES)
        passed += choose(load(weights + k) <= total * uniform, splat(1), zero);
    int column = (int)lane_sum(passed);
    return column < count ? column : count - 1;
}

/* ln x for x > 0, from x = 2^e m and ln m = 2 atanh((m - 1) / (m + 1)). Gives -88 at 0. */
INLINE vec vec_log(vec x) {
    int_vec exponent = ((int_vec)x - 0x3f3504f3) >> 23; /* leaves m within a factor sqrt 2 of 1 */
    vec m = (vec)((int_vec)x - exponent * (1 << 23));
    vec s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    vec series = 2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7 + s2 * (2.0f / 9)));
    return __builtin_convertvector(exponent, vec) * 0.69314718f + s * (2.0f + s2 * series);
}

/* e^x for x <= 88, from x = n ln 2 + r and Taylor's series at r. Gives 0 below -87. */
INLINE vec vec_exp(vec x) {
    const float rounder = 12582912.0f; /* adding 1.5 * 2^23 leaves a whole number in the low bits */
    vec clipped = larger(x, splat(-87));
    vec shifted = clipped * 1.44269504f + rounder, n = shifted - rounder;
    vec r = (clipped - n * 0.693359375f) + n * 2.12194440e-4f;
    vec series = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    series = 1.0f + r * (1.0f + r * (0.5f + r * (1.0f / 6 + r * series)));
    vec power = (vec)(((((int_vec)shifted & 0x1ff) + 127) & 0xff) << 23);
    return choose(x < -87.0f, splat(0), series * power);
}

INLINE vec vec_pow(vec x, float exponent) {
    return choose(x > 0.0f, vec_exp(vec_log(x) * exponent), splat(0));
}

/* ln Gamma(x + n) - ln Gamma(x), for x > 0 and n >= 0. It is Stirling's series at x + 3, with the
 * difference taken term by term, so that nothing cancels when x is large and n is small. */
INLINE vec log_rising(vec x, vec n) {
    vec low = x + 3.0f, high = low + n, over_low = 1.0f / low, over_high = 1.0f / high;
    vec ratio = n * over_low, rounded = 1.0f + ratio;
    vec log1p_ratio = vec_log(rounded) + (ratio - (rounded - 1.0f)) * low * over_high;
    vec tails = over_high * (1.0f / 12 - over_high * over_high * (1.0f / 360))
              - over_low * (1.0f / 12 - over_low * over_low * (1.0f / 360));
    vec sum = x + n;
    vec shift = x / sum * ((x + 1.0f) * (x + 2.0f) / ((sum + 1.0f) * (sum + 2.0f)));
    return n * (vec_log(high) - 1.0f) + (low - 0.5f) * log1p_ratio + tails + vec_log(shift);
}

/* The digamma function for x > 0, from its asymptotic series at x + 4. */
INLINE vec vec_digamma(vec x) {
    vec over = 1.0f / (x + 4.0f), over2 = over * over;
    vec series = over * 0.5f + over2 * (1.0f / 12 - over2 * (1.0f / 120 - over2 * (1.0f / 252)));
    vec shift = 1.0f / x + 1.0f / (x + 1.0f) + 1.0f / (x + 2.0f) + 1.0f / (x + 3.0f);
    return vec_log(x + 4.0f) - series - shift;
}

/* Four rows of a matrix product, `vectors` wide, with every sum held in a register. */
INLINE void multiply_tile(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                          const float *right, float *out, ptrdiff_t inner, ptrdiff_t width,
                          const int vectors, const int add) {
    vec sums[4][3] = {{{0}}};
    for (ptrdiff_t j = 0; j < inner; j++, left += inner_step, right += width)
        for (int i = 0; i < 4; i++)
            for (int v = 0; v < vectors; v++)
                sums[i][v] += left[i * row_step] * load(right + v * LANES);
    for (int i = 0; i < 4; i++)
        for (int v = 0; v < vectors; v++) {
            float *cell = out + i * width + v * LANES;
            store(cell, add ? load(cell) + sums[i][v] : sums[i][v]);
        }
}

/* out[i, :] = sum over j < inner of left[i * row_step + j * inner_step] * right[j, :], or += if
 * `add`. `rows` is rounded up to a multiple of four. No row's result depends on another row. */
INLINE void multiply(const float *left, ptrdiff_t row_step, ptrdiff_t inner_step,
                     const float *right, float *out, ptrdiff_t rows, ptrdiff_t inner,
                     ptrdiff_t width, const int add) {
    for (ptrdiff_t i = 0; i < rows; i += 4, left += 4 * row_step, out += 4 * width) {
        ptrdiff_t k = 0;
        for (; k + 3 * LANES <= width; k += 3 * LANES)
            multiply_tile(left, row_step, inner_step, right + k, out + k, inner, width, 3, add);
        if (k + 2 * LANES == width)
            multiply_tile(left, row_step, inner_step, right + k, out + k, inner, width, 2, add);
        else if (k < width)
            multiply_tile(left, row_step, inner_step, right + k, out + k, inner, width, 1, add);
    }
}

#endif
