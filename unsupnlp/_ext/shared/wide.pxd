cdef extern from "wide.h" nogil:
    void multiply "multiply_widest"(
        const float *left, int row_step, int inner_step, const float *right,
        float *out, int rows, int inner, int width, bint add,
    )
