/* A mock of wgpu-native that only reports an unsupported version. */
#include <stdint.h>

__attribute__((visibility("default"))) uint32_t wgpuGetVersion(void);

uint32_t wgpuGetVersion(void) {
    return 0x19000202;
}
