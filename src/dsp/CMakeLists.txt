target_sources(plait-signal-objects PRIVATE
    codec/codec.c
    frames.c
    iir/cascade.c
    iir/design.c
    iir/filter.c
    iir/schedule.c
    iir/stages.c
    iir/tables.c
    iir/trial.c
    iir/tune.c
    operator.c
    reference/reference.c
    routine.c
    select/select.c
    signal.c
    stage.c
    whiten/eigen.c
    whiten/whiten.c
    whiten/zca.c)

plait_add_vector_sources(plait-signal-objects
    codec/codec_vector.c
    iir/project_vector.c
    iir/sweep_vector.c
    reference/reference_vector.c
    select/select_vector.c)

plait_add_kernels(
    codec/codec.plk
    iir/project.plk
    iir/sweep.plk
    maths/maths.plk
    reference/reference.plk
    select/select.plk)
