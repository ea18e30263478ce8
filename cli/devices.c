#include "command.h"
#include "print.h"

#include <stdio.h>

plait_status open_device(const arguments *parsed, double seconds, plait_device **device) {
    int threads = 0;
    plait_status status = arguments_threads(parsed, &threads);
    if (status != PLAIT_OK)
        return status;
    return plait_device_open(plait_device_suggest(parsed->options[OPTION_DEVICE], seconds, threads),
                             PLAIT_DEVICE_OPTIONS(.threads = threads), device);
}

static void print_device(const plait_device_info *device) {
    printf("%-9s ", device->id);
    if (!device->usable) {
        printf("%s%snot usable: %s\n", device->name, *device->name ? ": " : "", device->reason);
        return;
    }
    printf("%s\n%-9s ", device->name, "");
    if (device->target == PLAIT_TARGET_CPU)
        printf("%s, %d thread%s, ", plait_isa_name(device->isa), device->threads,
               device->threads == 1 ? "" : "s");
    else
        printf("%sdriver %s, ", device->gpu ? "" : "runs on the CPU, ", device->driver);
    if (device->memory_bytes > 0)
        printf("%s, ", say_bytes((double)device->memory_bytes).text);
    printf("%s%s\n", device->same_bytes ? "same bytes" : "other bytes: ", device->reason);
}

static json_t *describe_device(const plait_device_info *device) {
    bool cpu = device->target == PLAIT_TARGET_CPU && device->usable;
    return json_pack("{s:s, s:s, s:s, s:b, s:s, s:b, s:b, s:s, s:I, s:s?, s:o}", "id", device->id,
                     "target", plait_target_name(device->target), "name", device->name, "usable",
                     device->usable, "reason", device->reason, "same_bytes", device->same_bytes,
                     "gpu", device->gpu, "driver", device->driver, "memory",
                     (json_int_t)device->memory_bytes, "isa",
                     cpu ? plait_isa_name(device->isa) : NULL, "threads",
                     cpu ? json_integer(device->threads) : json_null());
}

static plait_status run(const arguments *parsed) {
    plait_device_list *list = NULL;
    plait_status status = plait_device_list_create(&list);
    if (status != PLAIT_OK)
        return status;
    if (parsed->options[OPTION_JSON]) {
        json_t *devices = json_array();
        for (size_t i = 0; i < plait_device_list_count(list); i++)
            devices = append_json(devices, describe_device(plait_device_list_get(list, i)));
        status = print_json(devices);
    } else {
        for (size_t i = 0; i < plait_device_list_count(list); i++)
            print_device(plait_device_list_get(list, i));
    }
    plait_device_list_release(list);
    return status;
}

static const option options[] = {JSON_OPTION, {0}};

const command devices_command = {
    .name = "devices",
    .operands = "",
    .help = "List the devices, and say why any is not usable",
    .example = "plait devices\n"
               "# Then name one\n"
               "plait run raw/rec.ap.bin out/on-cpu.ap.bin cmr --device cpu",
    .options = options,
    .run = run,
};
