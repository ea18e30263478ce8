/* Pins: asking for the same bytes on every device, at some cost in speed.
 *
 * While a thread holds a pin, its calls make no choice that changes the numbers;
 * docs/runtime/tuning.md lists what they do instead. Pins nest, and belong to the thread that took
 * them. Work that the library hands to its own threads is pinned if its caller was. */
#ifndef PLAIT_PIN_H
#define PLAIT_PIN_H

#include <plait/status.h>

PLAIT_API void plait_pin_take(void);

/* Drops this thread's latest pin. It is an error to hold none. */
PLAIT_API plait_status plait_pin_drop(void);

PLAIT_API bool plait_pin_is_held(void);

/* Holds a pin for the time of `work`, and returns its status. */
PLAIT_API plait_status plait_pin_run(plait_status (*work)(void *context), void *context);

#endif
