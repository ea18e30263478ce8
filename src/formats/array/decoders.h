/* The codecs that a plait_coding can contain. */
#ifndef PLAIT_FORMATS_ARRAY_DECODERS_H
#define PLAIT_FORMATS_ARRAY_DECODERS_H

#include <plait/status.h>

typedef struct plait_decoding {
    const unsigned char *in;
    size_t in_bytes;
    unsigned char *out;
    size_t room, out_bytes;
    size_t width;
} plait_decoding;

/* A codec. It has either `decode` or `checksum`, or else `lacks` names its missing library. */
typedef struct plait_decoder {
    const char *name;
    /* Sets `out_bytes`; false if the input is damaged or the output has too little room. */
    bool (*decode)(plait_decoding *job);
    /* Computes the checksum that the chunk's last four bytes must match. */
    uint32_t (*checksum)(const unsigned char *bytes, size_t count);
    const char *lacks;
    size_t overhead; /* the most that its headers add to a chunk, if that is more than a page */
} plait_decoder;

/* NULL if there is none of that name. */
const plait_decoder *plait_decoder_find(const char *name);

bool plait_flac_decode(plait_decoding *job);

#endif
