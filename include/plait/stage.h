/* The stages that a pipeline can hold. Everything here is in static storage, and the library may
 * append fields to these structs. */
#ifndef PLAIT_STAGE_H
#define PLAIT_STAGE_H

#include <plait/export.h>

/* Later stages may bring other types. */
typedef enum plait_parameter_type {
    PLAIT_TAKES_POSITIVE = 0, /* a number above zero */
    PLAIT_TAKES_COUNT = 1,    /* a whole number above zero */
    PLAIT_TAKES_CHOICE = 2,
    PLAIT_TAKES_ARRAY = 3,    /* in a stage's text, numbers or the path of a .npy or text file */
    PLAIT_TAKES_REAL = 4,     /* any finite number */
    PLAIT_TAKES_CHANNELS = 5, /* a list, as plait_mask_parse takes it */
    PLAIT_TAKES_DURATION = 6, /* a whole number of samples, or a time in s, ms or us; may be 0 */
} plait_parameter_type;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields can only be appended */
typedef struct plait_stage_parameter {
    const char *name;
    plait_parameter_type type;
    bool required;              /* these come first, and may be given in order without names */
    const char *default_value;  /* as text; NULL if there is none */
    const char *const *choices; /* ends with NULL; NULL for the other types */
    const char *help;
    bool positional; /* it is optional, but is placed and may be given like a required one */
} plait_stage_parameter;

typedef struct plait_stage {
    const char *name;
    const char *help;
    const char *example;
    int arithmetic; /* the version of its arithmetic: one version always gives the same bytes */
} plait_stage;

/* NULL past the last. */
PLAIT_API const plait_stage *plait_stage_get(size_t index);

/* `stage` came from plait_stage_get. NULL past its last parameter. */
PLAIT_API const plait_stage_parameter *plait_stage_get_parameter(const plait_stage *stage,
                                                                 size_t index);

/* A named chain of stages, for plait_pipeline_add_preset. */
typedef struct plait_preset {
    const char *name;
    const char *help;
    const char *const *stages; /* as plait_pipeline_add takes them, up to a NULL */
} plait_preset;

/* NULL past the last. */
PLAIT_API const plait_preset *plait_preset_get(size_t index);

#endif
