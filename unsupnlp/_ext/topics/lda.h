/* The vector code of lda.pyx. */
#ifndef UNSUPNLP_LDA_H
#define UNSUPNLP_LDA_H

#include "simd.h"

#define NARROW 32     /* the most topics whose counts fit one vector of bytes */
#define TOPIC_BITS 16 /* an entry of a list has its topic in these, and its count above them */
#define TOPIC_MASK ((1 << TOPIC_BITS) - 1)

#define seldom(condition) __builtin_expect_with_probability(!!(condition), 0, 0.999)

typedef uint8_t byte_vec __attribute__((vector_size(NARROW), aligned(1)));
typedef uint32_t bits_vec __attribute__((vector_size(4 * LANES), aligned(4)));

INLINE byte_vec one_hot(uint16_t label) {
    static const uint8_t window[2 * NARROW] __attribute__((aligned(64))) = {[NARROW] = 1};
    return *(const byte_vec *)(window + NARROW - label);
}

/* Adds `change` to the count of each label, which must be under `width`. In a narrow row a count
 * would often wait for its own last change, so there the labels are summed in a register. */
INLINE void count_labels(int32_t *counts, int width, const uint16_t *labels, ptrdiff_t size,
                         int change) {
    if (width > NARROW) {
        for (ptrdiff_t i = 0; i < size; i++) counts[labels[i]] += change;
        return;
    }
    for (ptrdiff_t start = 0; start < size; start += UINT8_MAX) {
        ptrdiff_t stop = size < start + UINT8_MAX ? size : start + UINT8_MAX;
        byte_vec sums = {0};
        ptrdiff_t i = start;
        for (; i + 4 <= stop; i += 4) /* so that only one sum in four waits for the last */
            sums += (one_hot(labels[i]) + one_hot(labels[i + 1]))
                  + (one_hot(labels[i + 2]) + one_hot(labels[i + 3]));
        for (; i < stop; i++) sums += one_hot(labels[i]);
        const uint8_t *bytes = (const uint8_t *)&sums;
        for (int k = 0; k < width; k += LANES, bytes += LANES)
            *(int_vec *)(counts + k) += change * (int_vec){bytes[0], bytes[1], bytes[2], bytes[3],
                                                           bytes[4], bytes[5], bytes[6], bytes[7]};
    }
}

INLINE int32_t lane_or(int_vec x) {
    x |= SHUFFLE(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
    x |= SHUFFLE(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
    return (x | SHUFFLE(x, x, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

/* Counts the `ones` among so many vectors of `values`. Copies to `kept` the vectors that have any
 * larger value, and returns how many values it has copied. */
INLINE ptrdiff_t keep_over_one(const int32_t *values, ptrdiff_t vectors, int32_t *kept,
                               int64_t *ones) {
    ptrdiff_t size = 0;
    int_vec found = {0};
    for (ptrdiff_t i = 0; i < vectors; i++) {
        int_vec eight = ((const int_vec *)values)[i];
        found -= eight == 1;
        *(int_vec *)(kept + size) = eight;
        size += LANES * (lane_or(eight) > 1);
    }
    for (int i = 0; i < LANES; i++) *ones += found[i];
    return size;
}

/* Whether any count is under its `least` or over its `most`. */
INLINE int any_outside(const int32_t *counts, const int32_t *least, const int32_t *most,
                       int width) {
    int_vec signs = {0};
    for (int k = 0; k < width; k += LANES) {
        int_vec count = *(const int_vec *)(counts + k);
        signs |= (count - *(const int_vec *)(least + k)) | (*(const int_vec *)(most + k) - count);
    }
    return lane_or(signs) < 0;
}

/* Takes a token of `topic` out of eight entries, if it is there. Returns each entry's count times
 * its topic's factor. */
INLINE vec take_and_weigh(int32_t *entries, int topic, const float *factors) {
    int_vec eight = *(int_vec *)entries;
    vec gathered;
    for (int i = 0; i < LANES; i++) gathered[i] = factors[entries[i] & TOPIC_MASK];
    eight -= ((eight & TOPIC_MASK) == topic) & (eight > TOPIC_MASK) & (1 << TOPIC_BITS);
    *(int_vec *)entries = eight;
    return gathered * __builtin_convertvector(eight >> TOPIC_BITS, vec);
}

/* Eight numbers in [0, 1), from eight streams of xoshiro128+ (Blackman and Vigna 2021). */
INLINE vec uniforms(uint32_t *state) {
    bits_vec *s = (bits_vec *)state, bits = s[0] + s[3], shifted = s[1] << 9;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 11 | s[3] >> 21;
    return __builtin_convertvector((int_vec)(bits >> 8), vec) * (1.0f / (1 << 24));
}

INLINE void transpose(const float *rows, vec *columns) {
    vec pairs[LANES], fours[LANES];
    for (int i = 0; i < LANES; i += 2) {
        vec a = load(rows + i * LANES), b = load(rows + (i + 1) * LANES);
        pairs[i] = SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (int i = 0; i < LANES; i += 4)
        for (int j = 0; j < 2; j++) {
            vec a = pairs[i + j], b = pairs[i + j + 2];
            fours[i + 2 * j] = SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
            fours[i + 2 * j + 1] = SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
        }
    for (int i = 0; i < 4; i++) {
        columns[i] = SHUFFLE(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        columns[i + 4] = SHUFFLE(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

/* The first half of `draw_by_lanes`, for eight draws at once. Each has a row of `weights`, with the
 * sum of each of its lanes. Writes the lane that each point falls in, and how far in. */
INLINE void draw_lanes(const float *weights, vec points, int32_t *lanes, float *depths) {
    vec ends[LANES], start = splat(0);
    int_vec passed = {0};
    transpose(weights, ends);
    for (int i = 1; i < LANES; i++) ends[i] += ends[i - 1];
    points *= ends[LANES - 1];
    for (int i = 0; i < LANES - 1; i++) {
        passed -= ends[i] <= points;
        start = choose(ends[i] <= points, ends[i], start);
    }
    *(int_vec *)lanes = passed;
    store(depths, points - start);
}

/* The second half, for one draw: the column at that depth in that lane. It looks at every fourth
 * vector of `sums`, and then at the three in between. It may read two vectors past `width`, but
 * uses neither those nor the last one. */
INLINE ptrdiff_t column_at(const float *sums, int width, ptrdiff_t lane, float depth) {
    ptrdiff_t start = 0, passed = 0;
    for (int k = 3 * LANES; k < width - LANES; k += 4 * LANES) start += sums[k + lane] <= depth;
    start *= 4 * LANES;
    for (int k = 0; k < 3 * LANES; k += LANES)
        passed += (start + k < width - LANES) & (sums[start + k + lane] <= depth);
    return start + passed * LANES + lane;
}

#endif
