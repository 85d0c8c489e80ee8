from unsupnlp._ext.dependency.valence cimport Events, quad


cdef void best_trees(const Events *counts, quad *memory, int **heads) noexcept nogil
