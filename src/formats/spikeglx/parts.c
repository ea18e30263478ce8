#include "formats/spikeglx/probe.h"

#include "base/integer.h"

#include <stdio.h>
#include <string.h>

/* Each channel's ADC cycle on the headstage for passive probes. */
static const unsigned char passive_order[128] = {
    2, 4, 6, 8,  10, 0, 2,  4,  6, 8, 0,  0,  5,  6, 7,  2,  4,  3, 3, 9, 5,  10, 11, 7, 1, 1,
    1, 3, 3, 5,  7,  9, 11, 1,  3, 5, 7,  9,  11, 0, 4,  10, 2,  2, 8, 1, 0,  6,  11, 6, 4, 7,
    8, 2, 5, 10, 0,  9, 11, 10, 3, 9, 8,  1,  7,  6, 11, 5,  4,  1, 3, 2, 9,  4,  0,  5, 6, 10,
    7, 8, 8, 3,  2,  6, 0,  0,  4, 2, 10, 5,  7,  9, 11, 1,  3,  5, 7, 9, 11, 1,  1,  3, 3, 3,
    9, 5, 4, 11, 7,  1, 1,  10, 0, 9, 8,  11, 2,  2, 6,  8,  10, 0, 2, 4, 6,  8,  10, 0};

static const plait_probe_family one = {
    .gain_source = PLAIT_GAIN_IN_ROWS, .max_int = 512, .cycles = 12};
static const plait_probe_family one_switchable = {
    .gain_source = PLAIT_GAIN_IN_HEADER, .max_int = 512, .cycles = 12};
static const plait_probe_family passive = {.gain_source = PLAIT_GAIN_IN_ROWS,
                                           .max_int = 512,
                                           .cycles = 12,
                                           .order = passive_order,
                                           .order_count = PLAIT_COUNT(passive_order)};
static const plait_probe_family two_early = {
    .gain_source = PLAIT_GAIN_FIXED, .fixed_gain = 80, .max_int = 8192, .cycles = 16};
static const plait_probe_family two_and_later = {
    .gain_source = PLAIT_GAIN_FIXED, .fixed_gain = 100, .max_int = 2048, .cycles = 16};

/* Numbers, family, reference, columns, column pitch, row pitch, even x, odd x, shank pitch. */
static const plait_probe_part parts[] = {
    {" NP1000 NP1001 NP1010 NP1011 NP1012 NP1013 NP1014 PRB_1_2_0480_2 PRB_1_4_0480_1 "
     "PRB_1_4_0480_1_C ",
     &one, 191, 2, 32, 20, 27, 11, 0},
    {" NP1015 NP1016 NP1017 ", &one, 191, 2, 32, 20, 27, 27, 0},
    {" NP1020 NP1021 NP1030 NP1031 ", &one, 191, 2, 87, 20, 27, 11, 0},
    {" NP1022 NP1032 NP1033 NP1040 NP1041 NP1042 NP1050 NP1051 ", &one, 191, 2, 103, 20, 11, 11, 0},
    {" NP1100 ", &one, 0, 8, 6, 6, 14, 14, 0},
    {" NP1110 ", &one_switchable, 0, 8, 6, 6, 15.5, 15.5, 0},
    {" NP1120 ", &one, 0, 2, 4.5, 4.5, 6.75, 6.75, 0},
    {" NP1121 ", &one, 0, 1, 0, 3, 6.25, 6.25, 0},
    {" NP1122 ", &one, 0, 16, 3, 3, 12.5, 12.5, 0},
    {" NP1123 ", &one, 0, 12, 4.5, 4.5, 10.25, 10.25, 0},
    {" NP1200 NP1210 ", &passive, 0, 2, 32, 31, 56.5, 36.5, 0},
    {" NP1300 NP1400 ", &one, 191, 2, 48, 20, 11, 11, 0},
    {" NP2000 NP2010 PRB2_1_2_0640_0 PRB2_4_2_0640_0 ", &two_early, 127, 2, 32, 15, 27, 27, 250},
    {" NP2003 NP2004 NP2005 NP2013 NP2014 NP2020 NP2021 NP3010 NP3011 NP3012 NP3020 NP3021 NP3022 "
     "NP3023 NP3024 ",
     &two_and_later, 0, 2, 32, 15, 27, 27, 250},
    {" NP2006 ", &two_and_later, 0, 2, 32, 15, 27, 11, 0},
    {" NP2022 ", &two_and_later, 0, 2, 20, 15, 27, 11, 2141.45},
    {" NP2300 ", &two_and_later, 0, 2, 48, 15, 11, 11, 0},
    {" NP3000 ", &passive, 0, 1, 0, 15, 59, 59, 0},
};

const plait_probe_part *plait_probe_find_part(const char *number) {
    char word[32];
    if (snprintf(word, sizeof word, " %s ", number) >= (int)sizeof word)
        return NULL;
    for (size_t i = 0; i < PLAIT_COUNT(parts); i++)
        if (strstr(parts[i].numbers, word))
            return &parts[i];
    return NULL;
}

const plait_probe_part *plait_probe_find_type(int type) {
    char number[16];
    snprintf(number, sizeof number, "NP%d",
             type == 0                  ? 1000
             : type == 21 || type == 24 ? 2000
                                        : type);
    return plait_probe_find_part(number);
}
