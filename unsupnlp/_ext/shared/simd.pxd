# simd.h as Cython sees it. Cython takes `vec` for a float, which gives it the arithmetic operators.
# Loops step by a literal 8, not by LANES: only a literal step lets Cython make a C loop of `range`.
# A function that is declared `__fastcall` has all that it calls inlined.

from libc.stdint cimport int32_t


cdef extern from "simd.h" nogil:
    enum:
        LANES

    ctypedef float vec

    unsigned flush_denormals()
    void restore_denormals(unsigned mode)

    vec splat(float x)
    vec load(const float *source)
    vec load_ints(const int32_t *source)
    vec load_doubles(const double *source)
    void store(float *target, vec x)
    void add_to(float *target, vec x)
    void add_to_doubles(double *target, vec x)

    void prefetch_row(const float *row, Py_ssize_t width)

    vec larger(vec a, vec b)
    vec one_at(int column, int first)
    vec padded(vec x, int first, int count, float padding)
    float lane_sum(vec x)
    float lane_max(vec x)
    void put_column(float *row, int column, float x)
    int draw_by_lanes(const float *sums, int width, int count, float uniform)
    int draw_column(float *weights, int width, int count, float uniform)

    vec vec_log(vec x)
    vec vec_exp(vec x)
    vec vec_pow(vec x, float exponent)
    vec log_rising(vec x, vec n)
    vec vec_digamma(vec x)

    void multiply(
        const float *left, int row_step, int inner_step, const float *right,
        float *out, int rows, int inner, int width, bint add,
    )
