target_sources(plait-test-support PRIVATE
    arrays.c check.c
    devices.c leases.c
    sandbox.c)
