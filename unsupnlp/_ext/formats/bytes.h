/* Finds a byte among 32 at once: bit i of the result says whether byte i is the wanted one. */

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>

static inline uint32_t matches_in_16(const uint8_t *bytes, uint8_t wanted) {
    __m128i loaded = _mm_loadu_si128((const __m128i *) bytes);
    return _mm_movemask_epi8(_mm_cmpeq_epi8(loaded, _mm_set1_epi8(wanted)));
}

#else
typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

/* Each match becomes its own bit of a byte, and a product adds up each half's eight bytes. */
static inline uint32_t matches_in_16(const uint8_t *bytes, uint8_t wanted) {
    const sixteen_bytes bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t ones = 0x0101010101010101;
    sixteen_bytes loaded;
    uint64_t halves[2];
    memcpy(&loaded, bytes, 16);
    loaded = (sixteen_bytes) (loaded == wanted) & bits;
    memcpy(halves, &loaded, 16);
    return (halves[0] * ones >> 56) | (halves[1] * ones >> 56) << 8;
}
#endif

static inline uint32_t matches_in_32(const uint8_t *bytes, uint8_t wanted) {
    return matches_in_16(bytes, wanted) | matches_in_16(bytes + 16, wanted) << 16;
}
