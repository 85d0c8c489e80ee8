// ---- What every sampler shares. It includes no header, so no name of a model can meet a macro.

double exp(double), floor(double), lgamma(double), log(double), log1p(double);
double pow(double, double), sqrt(double);

// It starts a function that is compiled for AVX2 too, and chosen at run time. With the attribute
// target_clones, Clang 14 would not export the function.
#ifdef __x86_64__
#define ALSO_AVX2(name)                                                                            \
    static inline __attribute__((always_inline)) void name##_body(Model *, long, long);            \
    static __attribute__((target("avx2"))) void name##_avx2(Model *m, long first, long last) {     \
        name##_body(m, first, last);                                                               \
    }                                                                                              \
    void name(Model *m, long first, long last) {                                                   \
        if (__builtin_cpu_supports("avx2")) name##_avx2(m, first, last);                           \
        else name##_body(m, first, last);                                                          \
    }                                                                                              \
    static inline void name##_body
#else
#define ALSO_AVX2(name) void name
#endif

#define LOG_ZERO (-__builtin_inf())
#define SMALL_COUNTS 1024  // so many are tallied in bins, and larger ones are listed
#define MOST_DOUBLINGS 40
#define MOST_SHRINKS 500

typedef struct Model Model;

// The site that is being slice sampled.
typedef struct {
    long site, index[8];
    long one, other;  // of a Dirichlet vector: the two components that trade mass
    double rest;      // the log of their sum; or of another vector, the sum of all but this one
} Site;

// It gives the site the value for u, and returns the log density of u, up to a constant.
typedef double Density(Model *m, const Site *at, double u);

// ---- Random numbers

// Uniform inside (0, 1), from Doty-Humphrey's Small Fast Chaotic generator.
static inline double draw_uniform(unsigned long *rng) {
    unsigned long bits = rng[0] + rng[1] + rng[3]++;
    rng[0] = rng[1] ^ (rng[1] >> 11);
    rng[1] = rng[2] + (rng[2] << 3);
    rng[2] = ((rng[2] << 24) | (rng[2] >> 40)) + bits;
    return ((long)(bits >> 12) + 0.5) * 0x1p-52;
}

// Marsaglia's polar method.
static inline double draw_normal(unsigned long *rng) {
    for (;;) {
        double x = 2 * draw_uniform(rng) - 1;
        double y = 2 * draw_uniform(rng) - 1;
        double square = x * x + y * y;
        if (square < 1) return x * sqrt(-2 * log(square) / square);
    }
}

// Marsaglia and Tsang (2000). With a small shape the draw itself underflows, but not its log.
static inline double draw_log_gamma(unsigned long *rng, double shape) {
    double boost = shape < 1 ? log(draw_uniform(rng)) / shape : 0;
    double d = shape + (shape < 1) - 1.0 / 3, c = 1 / sqrt(9 * d);
    if (!(d < 1e300)) return log(d);
    for (;;) {
        double x = draw_normal(rng);
        double u = draw_uniform(rng), v = (1 + c * x) * (1 + c * x) * (1 + c * x);
        if (v <= 0) continue;
        if (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v)))
            return log(d * v) + boost;
    }
}

// One of 0 to size - 1, by weight. If all are impossible, as they can be at the start, any.
// The weights are summed in four lanes, which run side by side; a lane is chosen, and then in it.
static inline long draw_weighted(unsigned long *rng, double *weight, long size) {
    double sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    long i = 0;
    for (; i + 4 <= size; i += 4) {
        weight[i] = sum0 += weight[i];
        weight[i + 1] = sum1 += weight[i + 1];
        weight[i + 2] = sum2 += weight[i + 2];
        weight[i + 3] = sum3 += weight[i + 3];
    }
    if (i < size) weight[i] = sum0 += weight[i];
    if (i + 1 < size) weight[i + 1] = sum1 += weight[i + 1];
    if (i + 2 < size) weight[i + 2] = sum2 += weight[i + 2];
    double before[] = {0, sum0, sum0 + sum1, sum0 + sum1 + sum2};
    double total = before[3] + sum3, u = draw_uniform(rng);
    if (!(total > 0)) return (long)(u * size);
    u *= total;
    long lane = (before[1] < u) + (before[2] < u) + (before[3] < u), chosen = lane;
    u -= before[lane];
    for (i = 0; i + 4 < size; i += 4) chosen += 4 * (weight[i + lane] < u);
    return chosen < size ? chosen : chosen - 4;  // which only rounding can need
}

static inline long draw_log_weighted(unsigned long *rng, double *weight, long size) {
    double most = LOG_ZERO;
    for (long i = 0; i < size; i++) most = weight[i] > most ? weight[i] : most;
    for (long i = 0; i < size; i++) weight[i] = weight[i] > LOG_ZERO ? exp(weight[i] - most) : 0;
    return draw_weighted(rng, weight, size);
}

// ---- Values. A positive variable keeps its exact log, and its value is held off 0 and infinity.

static inline double held_within(double x, double least, double most) {
    return x < least ? least : x > most ? most : x;
}

static inline double log_logistic(double u) { return u < 0 ? u - log1p(exp(u)) : -log1p(exp(-u)); }

static inline double logistic(double u) { return held_within(1 / (1 + exp(-u)), 1e-100, 1 - 1e-16); }

static inline double log_plus(double x, double y) {
    return x > y ? x + log1p(exp(y - x)) : y + log1p(exp(x - y));
}

static inline void store_positive(double *value, double *logs, long cell, double u) {
    logs[cell] = u;
    value[cell] = held_within(exp(u), 1e-100, 1e100);
}

// u is the log odds. Each site has two logs: those of 1 - p and of p.
static inline void store_beta(double *value, double *logs, long site, double u) {
    logs[2 * site] = log_logistic(-u);
    logs[2 * site + 1] = log_logistic(u);
    value[site] = logistic(u);
}

// `weight` has the logs of independent Gamma draws. The vector's cells are `step` apart.
static inline void store_dirichlet(double *value, double *logs, long step, const double *weight,
                                   long size) {
    double most = LOG_ZERO, total = 0;
    for (long i = 0; i < size; i++) most = weight[i] > most ? weight[i] : most;
    for (long i = 0; i < size; i++) total += exp(weight[i] - most);
    total = log(total);
    for (long i = 0; i < size; i++) store_positive(value, logs, i * step, weight[i] - most - total);
}

static inline double add_up(const double *values, long step, long size) {
    double total = 0;
    for (long i = 0; i < size; i++) total += values[i * step];
    return total;
}

// ---- Log densities. Those of Gamma, Beta and Dirichlet variables are of their logs or log odds.

static inline double log_normal(double x, double mean, double variance) {
    return -0.5 * ((x - mean) * (x - mean) / variance + log(6.283185307179586 * variance));
}

static inline double log_poisson(double n, double rate) {
    return (n ? n * log(rate) : 0) - rate - lgamma(n + 1);
}

static inline double log_gamma(double log_x, double shape, double rate) {
    return shape * (log_x + log(rate)) - rate * exp(log_x) - lgamma(shape);
}

// The log of a (a + 1) ... (a + n - 1). For a large a, two log gammas would cancel.
static inline double log_rising(double a, double n) {
    if (!n) return 0;
    if (a < 1e4) return lgamma(a + n) - lgamma(a);
    return (a - 0.5) * log1p(n / a) + n * log(a + n) - n - n / (12 * a * (a + n));
}

// A long product is kept as exp(total) * product, which takes few logs.
static inline void multiply_by(double *product, double *total, double probability) {
    *product *= probability;
    if (*product < 1e-100) {
        *total += log(*product);
        *product = 1;
    }
}

// ---- Counts

// Ask the cache for a column that a later site will read.
static inline void fetch_ahead(const int *column, long size) {
    __builtin_prefetch(column);
    __builtin_prefetch(column + size / 2);
    __builtin_prefetch(column + size - 1);
}

// A tally is a number of pairs, and then the pairs: a count, and how many cells have it.
static inline void take_tally_of(const int *counts, long size, double *tally) {
    int bins[4][SMALL_COUNTS] = {{0}};  // several, so that a run of zeros waits on none
    double *pair = tally + 1;
    for (long i = 0; i < size; i++) {
        if (counts[i] < SMALL_COUNTS) bins[i & 3][counts[i]]++;
        else *pair++ = counts[i], *pair++ = 1;
    }
    for (long n = 1; n < SMALL_COUNTS; n++) {
        long cells = bins[0][n] + bins[1][n] + bins[2][n] + bins[3][n];
        if (cells) *pair++ = n, *pair++ = cells;
    }
    tally[0] = (pair - tally - 1) / 2;
}

static inline double log_rising_over(double a, const double *tally) {
    double total = 0;
    for (long i = 0; i < tally[0]; i++) total += tally[2 * i + 2] * log_rising(a, tally[2 * i + 1]);
    return total;
}

// Sparse counts are a hash table with linear probing. `slots` is a power of 2, and 0 is free.
static inline long sparse_home(long key, long slots) {
    return (key * 0x9E3779B97F4A7C15UL >> 32) & (slots - 1);
}

static inline long sparse_find(const int *counts, const long *keys, long slots, long key) {
    long slot = sparse_home(key, slots);
    while (counts[slot] && keys[slot] != key) slot = (slot + 1) & (slots - 1);
    return slot;
}

static inline int sparse_get(const int *counts, const long *keys, long slots, long key) {
    return counts[sparse_find(counts, keys, slots, key)];
}

static inline void sparse_add(int *counts, long *keys, long slots, long key, int change) {
    long mask = slots - 1, hole = sparse_find(counts, keys, slots, key);
    keys[hole] = key;
    if ((counts[hole] += change)) return;
    for (long next = (hole + 1) & mask; counts[next]; next = (next + 1) & mask) {
        if (((next - sparse_home(keys[next], slots)) & mask) < ((next - hole) & mask)) continue;
        keys[hole] = keys[next], counts[hole] = counts[next], counts[next] = 0;
        hole = next;
    }
}

// ---- Slice sampling, with doubling and shrinkage (Neal 2003), so that no scale need be known

// Whether doubling from `to` could have found the interval that doubling from `from` did.
static inline int slice_accepts(Model *m, const Site *at, Density *density, double level,
                                double from, double to, double left, double right) {
    for (int have_parted = 0; right - left > 1.1;) {
        double middle = (left + right) / 2;
        if (!(left < middle && middle < right)) break;
        have_parted |= (from < middle) != (to < middle);
        if (to < middle) right = middle;
        else left = middle;
        if (have_parted && !(density(m, at, left) > level) && !(density(m, at, right) > level))
            return 0;
    }
    return 1;
}

// The next u. The caller must still give it to the site.
static inline double slice_from(Model *m, const Site *at, Density *density, unsigned long *rng,
                                double from) {
    double level = density(m, at, from);
    level = level > LOG_ZERO ? level + log(draw_uniform(rng)) : LOG_ZERO;
    double left = from - draw_uniform(rng), right = left + 1;
    double at_left = density(m, at, left), at_right = density(m, at, right);
    for (int i = 0; i < MOST_DOUBLINGS && (at_left > level || at_right > level); i++) {
        if (draw_uniform(rng) < 0.5) at_left = density(m, at, left -= right - left);
        else at_right = density(m, at, right += right - left);
    }
    double low = left, high = right;
    for (int i = 0; i < MOST_SHRINKS; i++) {
        double to = low + draw_uniform(rng) * (high - low);
        if (to == from) break;
        if (density(m, at, to) > level && slice_accepts(m, at, density, level, from, to, left, right))
            return to;
        if (to < from) low = to;
        else high = to;
    }
    return from;
}
