/* Running a tape on one thread: for *_vector.c files only. */
#ifndef PLAIT_ARRAY_PLAYER_H
#define PLAIT_ARRAY_PLAYER_H

#include "array/lanes.h"
#include "array/tape.h"

#define plait_player_start PLAIT_VECTOR_NAME(plait_player_start)
#define plait_player_run PLAIT_VECTOR_NAME(plait_player_run)

typedef struct plait_player {
    _Alignas(64) char room[PLAIT_TAPE_ROOM];
    const plait_tape *tape;
    char *slots[PLAIT_TAPE_MOST_SLOTS];
} plait_player;

/* Rows and columns of values, with steps in bytes. */
typedef struct plait_patch {
    char *data;
    int64_t row_step, column_step;
} plait_patch;

/* `numbers` is the kernel's struct. */
void plait_player_start(plait_player *player, const plait_tape *tape, const unsigned char *numbers);

/* Runs the tape for each value of the patches, of which there is one for each pointer. */
void plait_player_run(plait_player *player, const plait_patch *patches, int64_t height,
                      int64_t width);

#endif
