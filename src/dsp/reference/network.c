#include "dsp/reference/network_vector.h"

#include <string.h>

/* Batcher's merge exchange, which sorts any number of values. */
static int list_exchanges(int columns, int32_t *network) {
    int top = 1, length = 0;
    while (2 * top < columns)
        top *= 2;
    for (int bit = top; bit > 0; bit /= 2)
        for (int span = 2 * top; span > bit; span /= 2) {
            bool first = span == 2 * top;
            int distance = first ? bit : span - bit;
            for (int i = 0; i + distance < columns; i++)
                if (first == !(i & bit)) {
                    network[length++] = i;
                    network[length++] = i + distance;
                }
        }
    return length;
}

int plait_network_make(int columns, int32_t network[PLAIT_NETWORK_ROOM]) {
    int length = list_exchanges(columns, network), kept = length;
    bool needed[PLAIT_NETWORK_MOST_COLUMNS] = {0};
    needed[(columns - 1) / 2] = needed[columns / 2] = true;
    for (int at = length - 2; at >= 0; at -= 2) {
        int32_t low = network[at], high = network[at + 1];
        if (!needed[low] && !needed[high])
            continue;
        needed[low] = needed[high] = true;
        network[--kept] = high;
        network[--kept] = low;
    }
    length -= kept;
    memmove(network, network + kept, (size_t)length * sizeof *network);
    network[length] = -1;
    return length + 1;
}
