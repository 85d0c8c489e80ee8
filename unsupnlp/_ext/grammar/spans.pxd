cdef enum:  # the columns of a likely span's measures
    POSTERIOR
    INSIDE
    CHILDREN  # its inside score without its own score
