/* Another release of wgpu-native, as far as its version goes. */
#include <stdint.h>

__attribute__((visibility("default"))) uint32_t wgpuGetVersion(void);

uint32_t wgpuGetVersion(void) {
    return 0x19000202;
}
